`default_nettype none

// Whether a >= b, for signed words. A LUT compares two bits of each, and a carry chain lets the highest pair decide.
module qdf_at_least #(
    parameter int BITS = 7
) (
    input  wire signed [BITS-1:0] a,
    input  wire signed [BITS-1:0] b,
    output wire                   at_least
);
  localparam int PAIRS = (BITS + 1) / 2;
  // By {a's pair, b's pair}.
  localparam logic [15:0] EQUAL = 16'h8421, GREATER = 16'h7310, SIGNED_GREATER = 16'h40dc;

  wire [PAIRS-1:0][1:0] a_pairs = (2 * PAIRS)'(a), b_pairs = (2 * PAIRS)'(b);
  wire [PAIRS-1:0] equal, greater, unused_sum;

  for (genvar i = 0; i < PAIRS; i++) begin : g_pair
    LUT6_2 #(.INIT({{2{EQUAL}}, {2{i == PAIRS - 1 ? SIGNED_GREATER : GREATER}}})) lut (
        .I0(b_pairs[i][0]), .I1(b_pairs[i][1]), .I2(a_pairs[i][0]), .I3(a_pairs[i][1]), .I4(1'b0), .I5(1'b1),
        .O5(greater[i]), .O6(equal[i])
    );
  end

  qdf_carry #(.BITS(PAIRS)) chain (.a(greater), .differ(equal), .carry(1'b1), .sum({at_least, unused_sum}));
endmodule

`default_nettype wire
