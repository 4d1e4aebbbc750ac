`default_nettype none

// `settled` is high while `ready` is, and has been for CYCLES cycles since reset.
module qdf_settle #(
    parameter int CYCLES = 4
) (
    input  wire clk,
    input  wire rst,
    input  wire ready,
    output wire settled
);
  logic [CYCLES-1:0] history;
  always_ff @(posedge clk) history <= rst || !ready ? '0 : CYCLES'({history, 1'b1});
  assign settled = history[CYCLES-1] && !rst;
endmodule

`default_nettype wire
