`default_nettype none

// Counts `next` from 0 to COUNT - 1, and then from 0 again.
module qdf_cycle #(
    parameter int COUNT = 5,
    localparam int BITS = COUNT > 1 ? $clog2(COUNT) : 1
) (
    input  wire             clk,
    input  wire             rst,
    input  wire             next,
    output logic [BITS-1:0] index,
    output wire             last
);
  // No smaller index has all the ones of the last but one.
  wire nearly_last = &(index | ~BITS'(COUNT - 2));

  logic at_last;  // a register, since long paths start here
  assign last = at_last || COUNT == 1;

  // Synthesis would use a carry chain even for three bits, and then build long paths from its outputs.
  wire [BITS-1:0] following = BITS > 3 ? index + 1'b1 : index ^ BITS'({&(2'(index)), index[0], 1'b1});

  always_ff @(posedge clk)
    if (rst || next && last || COUNT == 1) {index, at_last} <= '0;
    else if (next) {index, at_last} <= {following, nearly_last};
endmodule

`default_nettype wire
