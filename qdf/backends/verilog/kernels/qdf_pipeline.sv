`default_nettype none

// The handshake of a pipeline of LATENCY >= 1 stages, which moves and takes a beat when `en` is high.
//
// One beat per cycle. No valid depends on a ready.
module qdf_pipeline #(
    parameter int LATENCY = 3
) (
    input  wire clk,
    input  wire rst,
    input  wire in_valid,
    output wire en,
    output wire out_valid,
    input  wire out_ready
);
  logic [LATENCY-1:0] valids;
  always_ff @(posedge clk)
    if (rst) valids <= '0;
    else if (en) valids <= LATENCY'({valids, in_valid});

  assign out_valid = valids[LATENCY-1];
  assign en = !out_valid || out_ready;
endmodule

`default_nettype wire
