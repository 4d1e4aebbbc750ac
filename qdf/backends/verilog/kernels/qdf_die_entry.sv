`default_nettype none

// The far half of a stream's crossing to another die: see qdf_die_exit. It takes every valid beat.
//
// Latency 3, one beat per cycle. No valid depends on a ready, nor does `in_ready`.
module qdf_die_entry #(
    parameter int WIDTH = 8
) (
    input  wire              clk,
    input  wire              rst,
    input  wire  [WIDTH-1:0] in_data,
    input  wire              in_valid,
    output logic             in_ready,
    output wire  [WIDTH-1:0] out_data,
    output wire              out_valid,
    input  wire              out_ready
);
  (* shreg_extract = "no" *) logic [WIDTH-1:0] data;
  logic valid;
  logic [3:0] held;  // at most four more beats arrive once it has reached 8

  always_ff @(posedge clk) begin
    {data, valid, in_ready} <= {in_data, in_valid && !rst, !held[3] || rst};
    held <= rst ? '0 : held + 4'(valid) - 4'(out_valid && out_ready);
  end

  wire unused_room;
  qdf_fifo #(.WIDTH(WIDTH), .DEPTH(16)) queue (
      .clk, .rst, .in_data(data), .in_valid(valid), .in_ready(unused_room), .out_data, .out_valid, .out_ready
  );
endmodule

`default_nettype wire
