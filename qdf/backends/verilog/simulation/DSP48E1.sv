`default_nettype none

// A model of AMD's DSP48E1 in just the configuration of qdf_dsp: P = (D - A) * B + C or PCIN, as OPMODE selects.
/* verilator lint_off UNUSEDPARAM */
/* verilator lint_off UNUSEDSIGNAL */
module DSP48E1 #(
    parameter USE_DPORT = "TRUE",
    parameter int AREG = 1, DREG = 1, ADREG = 1, BREG = 2, CREG = 1, MREG = 1, PREG = 1,
    parameter int INMODEREG = 0, OPMODEREG = 0, ALUMODEREG = 0, CARRYINREG = 0, CARRYINSELREG = 0
) (
    input  wire         CLK,
    input  wire  [29:0] A,
    input  wire  [17:0] B,
    input  wire  [47:0] C,
    input  wire  [24:0] D,
    input  wire  [47:0] PCIN,
    input  wire  [ 4:0] INMODE,
    input  wire  [ 6:0] OPMODE,
    input  wire  [ 3:0] ALUMODE,
    input  wire  [ 2:0] CARRYINSEL,
    input  wire         CARRYIN,
    input  wire         CEA1, CEA2, CEAD, CEB1, CEB2, CEC, CED, CEM, CEP,
    input  wire         RSTA, RSTB, RSTC, RSTD, RSTM, RSTP,
    output logic [47:0] P,
    output wire  [47:0] PCOUT
);
  logic signed [24:0] a2, d1, ad;
  logic signed [17:0] b1, b2;
  logic signed [47:0] c1, m;

  always_ff @(posedge CLK) begin
    if (CEA2) a2 <= A[24:0];
    if (CED) d1 <= D;
    if (CEAD) ad <= d1 - a2;
    if (CEB1) b1 <= B;
    if (CEB2) b2 <= b1;
    if (CEC) c1 <= C;
    if (CEM) m <= 48'(ad) * 48'(b2);
    if (CEP) P <= m + (OPMODE[6:4] == 3'b001 ? PCIN : c1);
  end

  assign PCOUT = P;
endmodule
/* verilator lint_on UNUSEDSIGNAL */
/* verilator lint_on UNUSEDPARAM */

`default_nettype wire
