`default_nettype none

// sum = a + b + c + carries[0] + carries[1], in one LUT per bit.
//
// Each LUT is a full adder. Its majority goes to the next bit, where the carry chain adds it to that bit's parity.
module qdf_add3 #(
    parameter int BITS = 4
) (
    input  wire [BITS-1:0] a,
    input  wire [BITS-1:0] b,
    input  wire [BITS-1:0] c,
    input  wire [     1:0] carries,
    output wire [BITS+1:0] sum
);
  localparam logic [31:0] PARITY = 32'h6996_6996, MAJORITY = 32'he8e8_e8e8;

  wire [BITS-1:0] majorities, differ;

  for (genvar i = 0; i < BITS; i++) begin : g_bit
    wire below, majority;
    if (i == 0) begin : g_first
      assign below = carries[0];
    end else begin : g_next
      assign below = g_bit[i-1].majority;
    end
    LUT6_2 #(.INIT({PARITY, MAJORITY})) lut (
        .I0(a[i]), .I1(b[i]), .I2(c[i]), .I3(below), .I4(1'b0), .I5(1'b1), .O5(majority), .O6(differ[i])
    );
    assign majorities[i] = below;
  end

  qdf_carry #(.BITS(BITS + 1)) chain (
      .a({1'b0, majorities}), .differ({g_bit[BITS-1].majority, differ}), .carry(carries[1]), .sum
  );
endmodule

`default_nettype wire
