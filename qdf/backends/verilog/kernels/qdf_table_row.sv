`default_nettype none

// The row of a table that each beat reads. It moves on after `next`, and starts over after the last of ROWS.
//
// With BORDERS, the table holds the inside of an image once, so it goes back a pixel or a line wherever the next is the
// same. The fields are the rows of one pixel, and then qdf_plateau's parameters for the columns and for the lines.
module qdf_table_row #(
    parameter int ROWS = 18,
    parameter logic [6:0][31:0] BORDERS = {32'd2, 32'd1, 32'd5, 32'd2, 32'd1, 32'd5, 32'd2},
    localparam int BITS = ROWS > 1 ? $clog2(ROWS) : 1
) (
    input  wire             clk,
    input  wire             rst,
    input  wire             next,
    output logic [BITS-1:0] row
);
  if (BORDERS == '0) begin : g_plain
    wire unused_last;
    qdf_cycle #(.COUNT(ROWS)) rows (.clk, .rst, .next, .index(row), .last(unused_last));
  end else begin : g_borders
    localparam int PIXEL = BORDERS[0], LINE = PIXEL * (BORDERS[1] - BORDERS[3]);

    wire [(PIXEL > 1 ? $clog2(PIXEL) : 1)-1:0] unused_beat;
    wire last_beat, last_column, last_line, column_stays, line_stays;
    wire line_ends = last_beat && last_column;
    qdf_cycle #(.COUNT(PIXEL)) beats (.clk, .rst, .next, .index(unused_beat), .last(last_beat));
    qdf_plateau #(.COUNT(BORDERS[1]), .FIRST(BORDERS[2]), .REPEATS(BORDERS[3])) columns (
        .clk, .rst, .next(next && last_beat), .stays(column_stays), .last(last_column)
    );
    qdf_plateau #(.COUNT(BORDERS[4]), .FIRST(BORDERS[5]), .REPEATS(BORDERS[6])) lines (
        .clk, .rst, .next(next && line_ends), .stays(line_stays), .last(last_line)
    );

    wire [BITS-1:0] step = BITS'(line_ends && line_stays ? 1 - LINE : last_beat && column_stays ? 1 - PIXEL : 1);
    always_ff @(posedge clk)
      if (rst || next && line_ends && last_line) row <= '0;
      else if (next) row <= row + step;
  end
endmodule

`default_nettype wire
