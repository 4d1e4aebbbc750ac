`default_nettype none

// Lets a stream through while `open` is high.
//
// Latency 0, one beat per cycle.
module qdf_gate #(
    parameter int WIDTH = 8
) (
    /* verilator lint_off UNUSEDSIGNAL */
    input  wire             clk,
    input  wire             rst,
    /* verilator lint_on UNUSEDSIGNAL */
    input  wire             open,
    input  wire [WIDTH-1:0] in_data,
    input  wire             in_valid,
    output wire             in_ready,
    output wire [WIDTH-1:0] out_data,
    output wire             out_valid,
    input  wire             out_ready
);
  assign {out_data, out_valid, in_ready} = {in_data, in_valid && open, out_ready && open};
endmodule

`default_nettype wire
