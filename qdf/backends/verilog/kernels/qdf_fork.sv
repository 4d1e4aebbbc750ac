`default_nettype none

// Copies one stream to N readers.
//
// A beat leaves the input once every reader has taken it; readers may take it in different cycles.
// Latency 0, one beat per cycle. No valid depends on a ready.
module qdf_fork #(
    parameter int WIDTH = 8,
    parameter int N = 2
) (
    input  wire               clk,
    input  wire               rst,
    input  wire [  WIDTH-1:0] in_data,
    input  wire               in_valid,
    output wire               in_ready,
    output wire [N*WIDTH-1:0] out_data,
    output wire [      N-1:0] out_valid,
    input  wire [      N-1:0] out_ready
);
  logic [N-1:0] taken;

  assign out_data = {N{in_data}};
  assign out_valid = {N{in_valid}} & ~taken;
  assign in_ready = &(taken | out_ready);

  always_ff @(posedge clk)
    if (rst || in_ready) taken <= '0;
    else if (in_valid) taken <= taken | out_ready;
endmodule

`default_nettype wire
