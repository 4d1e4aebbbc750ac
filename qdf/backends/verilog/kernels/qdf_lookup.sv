`default_nettype none

// out = TABLE[in], two bits to a LUT.
module qdf_lookup #(
    parameter int PAIRS = 1,
    parameter logic [31:0][2*PAIRS-1:0] TABLE = '0
) (
    input  wire [        4:0] in,
    output wire [2*PAIRS-1:0] out
);
  function automatic logic [31:0] column(logic [$clog2(2*PAIRS)-1:0] index);
    for (int row = 0; row < 32; row++) column[row] = TABLE[row][index];
  endfunction

  for (genvar i = 0; i < 2 * PAIRS; i += 2) begin : g_pair
    LUT6_2 #(.INIT({column(i + 1), column(i)})) lut (
        .I0(in[0]), .I1(in[1]), .I2(in[2]), .I3(in[3]), .I4(in[4]), .I5(1'b1), .O5(out[i]), .O6(out[i+1])
    );
  end
endmodule

`default_nettype wire
