`default_nettype none

// Unpacks five ternary weights, in two's complement, from a byte, in seven LUTs.
//
// Five bits hold three weights, and the three bits above them hold two more, unless both of those are -1. Then bits 4
// to 2 are all ones, a pattern that the low three weights can spare, and their own values move to the top of the byte.
module qdf_trits (
    input  wire [7:0]      code,
    output wire [4:0][1:0] weights
);
  localparam logic [1:0] MINUS_ONE = 2'b11;

  // By {two bits from the top, bits 4 to 2}: the top bits if bits 4 to 2 are all ones, or else some of those.
  function automatic logic [31:0][1:0] moved(bit upper);
    for (int i = 0; i < 32; i++) moved[i] = &i[2:0] ? i[4:3] : upper ? {1'b0, i[2]} : i[1:0];
  endfunction

  // Two bits stand for 0, 1, -1 and an escape. The escape is a weight of -1, and frees a bit for the weight beside it.
  function automatic logic [1:0] weight(logic [1:0] bits);
    return {bits[1], |bits};
  endfunction

  function automatic logic [31:0][5:0] low_three();
    for (int i = 0; i < 32; i++)
      if (&i[1:0]) low_three[i] = {MINUS_ONE, 1'b0, i[4], weight(i[3:2])};
      else if (&i[3:2]) low_three[i] = {MINUS_ONE, MINUS_ONE, weight(i[1:0])};
      else low_three[i] = {1'b0, i[4], weight(i[3:2]), weight(i[1:0])};
  endfunction

  function automatic logic [31:0][3:0] high_two();
    for (int i = 0; i < 32; i++)
      if (i[3]) high_two[i] = {MINUS_ONE, MINUS_ONE};
      else if (&i[1:0]) high_two[i] = {MINUS_ONE, 1'b0, i[2]};
      else high_two[i] = {1'b0, i[2], weight(i[1:0])};
  endfunction

  wire [4:2] low;
  wire both_negative;
  qdf_lookup #(.TABLE(moved(0))) lower_bits (.in({code[6:5], code[4:2]}), .out(low[3:2]));
  qdf_lookup #(.TABLE(moved(1))) upper_bit (.in({1'b1, code[7], code[4:2]}), .out({both_negative, low[4]}));
  qdf_lookup #(.PAIRS(3), .TABLE(low_three())) low_weights (.in({low, code[1:0]}), .out(weights[2:0]));
  qdf_lookup #(.PAIRS(2), .TABLE(high_two())) high_weights (.in({1'b0, both_negative, code[7:5]}), .out(weights[4:3]));
endmodule

`default_nettype wire
