`default_nettype none

// A table that `$readmemh` fills from FILE, or with zeros if there is none. STYLE is "logic" or "block".
//
// Latency 1, in cycles in which `en` is high.
module qdf_rom #(
    parameter int DEPTH = 16,
    parameter int WIDTH = 8,
    /* verilator lint_off UNUSEDPARAM */
    parameter STYLE = "logic",
    /* verilator lint_on UNUSEDPARAM */
    parameter string FILE = "",
    localparam int ADDRESS_BITS = DEPTH > 1 ? $clog2(DEPTH) : 1
) (
    input  wire                     clk,
    input  wire                     en,
    input  wire  [ADDRESS_BITS-1:0] address,
    output logic [       WIDTH-1:0] data
);
  (* rom_style = STYLE *) logic [WIDTH-1:0] rows[DEPTH];

  if (FILE == "") begin : g_zeros
    initial for (int row = 0; row < DEPTH; row++) rows[row] = '0;
  end else begin : g_file
    initial $readmemh(FILE, rows);
  end

  always_ff @(posedge clk) if (en) data <= rows[DEPTH > 1 ? address : '0];
endmodule

`default_nettype wire
