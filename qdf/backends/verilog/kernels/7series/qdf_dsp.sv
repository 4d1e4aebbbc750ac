`default_nettype none

// qdf_dsp on a DSP48E1, which reads only 25 bits of `a` and `minus`, and adds `cascade_in` in place of `c`.
module qdf_dsp #(
    parameter bit CASCADED = 0
) (
    input  wire        clk,
    input  wire        en,
    /* verilator lint_off UNUSEDSIGNAL */
    input  wire [26:0] a,
    input  wire [26:0] minus,
    /* verilator lint_on UNUSEDSIGNAL */
    input  wire [17:0] b,
    input  wire [47:0] c,
    input  wire [47:0] cascade_in,
    output wire [47:0] p,
    output wire [47:0] cascade_out
);
  localparam logic [4:0] D_MINUS_A = 5'b01100;
  localparam logic [6:0] C_PLUS_PRODUCT = 7'b011_01_01, CASCADE_PLUS_PRODUCT = 7'b001_01_01;

  DSP48E1 #(
      .USE_DPORT("TRUE"), .AREG(1), .DREG(1), .ADREG(1), .BREG(2), .CREG(1), .MREG(1), .PREG(1),
      .INMODEREG(0), .OPMODEREG(0), .ALUMODEREG(0), .CARRYINREG(0), .CARRYINSELREG(0)
  ) dsp (
      .CLK(clk), .D(a[24:0]), .A({5'b0, minus[24:0]}), .B(b), .C(c), .PCIN(cascade_in), .P(p), .PCOUT(cascade_out),
      .INMODE(D_MINUS_A), .OPMODE(CASCADED ? CASCADE_PLUS_PRODUCT : C_PLUS_PRODUCT),
      .ALUMODE(4'b0), .CARRYIN(1'b0), .CARRYINSEL(3'b0),
      .CEA1(en), .CEA2(en), .CED(en), .CEAD(en), .CEB1(en), .CEB2(en), .CEC(en), .CEM(en), .CEP(en),
      .RSTA(1'b0), .RSTB(1'b0), .RSTC(1'b0), .RSTD(1'b0), .RSTM(1'b0), .RSTP(1'b0)
  );
endmodule

`default_nettype wire
