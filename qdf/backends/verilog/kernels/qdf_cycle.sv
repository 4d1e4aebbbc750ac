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
  // No smaller index has all the ones of the last.
  assign last = &(index | ~BITS'(COUNT - 1));

  always_ff @(posedge clk)
    if (rst || next && last || COUNT == 1) index <= '0;
    else if (next) index <= index + 1'b1;
endmodule

`default_nettype wire
