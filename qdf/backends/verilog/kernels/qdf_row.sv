`default_nettype none

// One row of a product: `word` times the digit DIGITS[select], which is -2, -1, 0 or 1.
//
// A negative digit gives the complement, which is one too small. If FLIP, the row's top bit is inverted, which turns
// two's complement into offset binary. Two neighbouring bits read five inputs in all, so they share a LUT.
module qdf_row #(
    parameter int BITS = 5,
    parameter logic [3:0][1:0] DIGITS = 8'b11_10_01_00,
    parameter bit FLIP = 0
) (
    input  wire [     1:0] select,
    input  wire [BITS-1:0] word,
    output wire [BITS-1:0] row
);
  // A bit of the row by {select, three bits of the word}, of which its own is number `own`.
  function automatic logic [31:0] truth_table(int own, bit invert);
    for (int inputs = 0; inputs < 32; inputs++) begin
      logic [1:0] digit = DIGITS[inputs/8];
      truth_table[inputs] = (digit[0] ? inputs[own] : digit[1] && inputs[own-1]) ^ digit[1] ^ invert;
    end
  endfunction

  localparam int PAIRS = (BITS + 1) / 2;

  wire [2*PAIRS:0] padded = (2 * PAIRS + 1)'({word, 1'b0});
  /* verilator lint_off UNUSEDSIGNAL */
  wire [2*PAIRS-1:0] pairs;
  /* verilator lint_on UNUSEDSIGNAL */

  for (genvar i = 0; i < 2 * PAIRS; i += 2) begin : g_pair
    LUT6_2 #(.INIT({truth_table(2, FLIP && i + 2 == BITS), truth_table(1, FLIP && i + 1 == BITS)})) lut (
        .I0(padded[i]), .I1(padded[i+1]), .I2(padded[i+2]), .I3(select[0]), .I4(select[1]), .I5(1'b1),
        .O5(pairs[i]), .O6(pairs[i+1])
    );
  end

  assign row = pairs[BITS-1:0];
endmodule

`default_nettype wire
