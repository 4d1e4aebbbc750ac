`default_nettype none

// One DSP48E2: p = (a - minus) * b + c. If CASCADED, c is 0 and it adds `cascade_in`. All are signed, and a - minus wraps.
//
// Latency 4 from a, minus and b, 2 from c and 1 from `cascade_in`, in cycles in which `en` is high. `cascade_out` is p,
// and can only drive a `cascade_in`.
module qdf_dsp #(
    parameter bit CASCADED = 0
) (
    input  wire        clk,
    input  wire        en,
    input  wire [26:0] a,
    input  wire [26:0] minus,
    input  wire [17:0] b,
    input  wire [47:0] c,
    input  wire [47:0] cascade_in,
    output wire [47:0] p,
    output wire [47:0] cascade_out
);
  localparam logic [4:0] D_MINUS_A = 5'b01100;
  localparam logic [8:0] C_PLUS_PRODUCT = 9'b11_000_01_01, PLUS_CASCADE = 9'b00_001_00_00;

  DSP48E2 #(
      .AMULTSEL("AD"), .AREG(1), .DREG(1), .ADREG(1), .BREG(2), .CREG(1), .MREG(1), .PREG(1),
      .INMODEREG(0), .OPMODEREG(0), .ALUMODEREG(0), .CARRYINREG(0), .CARRYINSELREG(0)
  ) dsp (
      .CLK(clk), .D(a), .A({3'b0, minus}), .B(b), .C(c), .PCIN(cascade_in), .P(p), .PCOUT(cascade_out),
      .INMODE(D_MINUS_A), .OPMODE(C_PLUS_PRODUCT | (CASCADED ? PLUS_CASCADE : '0)),
      .ALUMODE(4'b0), .CARRYIN(1'b0), .CARRYINSEL(3'b0),
      .CEA1(en), .CEA2(en), .CED(en), .CEAD(en), .CEB1(en), .CEB2(en), .CEC(en), .CEM(en), .CEP(en),
      .RSTA(1'b0), .RSTB(1'b0), .RSTC(1'b0), .RSTD(1'b0), .RSTM(1'b0), .RSTP(1'b0)
  );
endmodule

`default_nettype wire
