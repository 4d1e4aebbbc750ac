`default_nettype none

// Cuts every path along a stream: all its outputs are registers. It holds two beats.
//
// Latency 1, one beat per cycle. No valid depends on a ready, nor does `in_ready`.
module qdf_stage #(
    parameter int WIDTH = 8
) (
    input  wire              clk,
    input  wire              rst,
    input  wire  [WIDTH-1:0] in_data,
    input  wire              in_valid,
    output logic             in_ready,
    output logic [WIDTH-1:0] out_data,
    output logic             out_valid,
    input  wire              out_ready
);
  wire advance = !out_valid || out_ready;
  logic [WIDTH-1:0] held;  // a beat waits here while `in_ready` is low

  always_ff @(posedge clk) begin
    if (in_ready) held <= in_data;
    if (advance) {out_data, out_valid} <= in_ready ? {in_data, in_valid} : {held, 1'b1};
    in_ready <= advance || in_ready && !in_valid;
    if (rst) {out_valid, in_ready} <= 2'b01;
  end
endmodule

`default_nettype wire
