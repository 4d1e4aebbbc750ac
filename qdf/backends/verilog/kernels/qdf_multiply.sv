`default_nettype none

// out = in + a * b, modulo 2^BITS, for signed a and b.
//
// With DSP, a has at most 27 bits and b at most 18, and the latency is 5. Without, b is a digit from -2 to 2, one LUT
// per bit selects and adds, and the latency is 1. Only cycles in which `en` is high count.
module qdf_multiply #(
    parameter int BITS = 20,
    parameter int A_BITS = 12,
    parameter int B_BITS = 3,
    parameter bit DSP = 0
) (
    input  wire                     clk,
    input  wire                     en,
    input  wire signed [A_BITS-1:0] a,
    input  wire signed [B_BITS-1:0] b,
    input  wire        [  BITS-1:0] in,
    output logic       [  BITS-1:0] out
);
  wire [BITS-1:0] sum;
  always_ff @(posedge clk) if (en) out <= sum;

  if (DSP) begin : g_dsp
    localparam bit ADDS = BITS <= 48;  // whether the DSP's own adder is wide enough
    wire [BITS-1:0] addend;
    /* verilator lint_off UNUSEDSIGNAL */
    wire signed [47:0] p, unused_cascade;
    /* verilator lint_on UNUSEDSIGNAL */
    qdf_delay #(.WIDTH(BITS), .CYCLES(ADDS ? 2 : 4)) delay (.clk, .en, .in, .out(addend));
    qdf_dsp dsp (
        .clk, .en, .a(27'(a)), .minus('0), .b(18'(b)), .c(ADDS ? 48'(addend) : '0), .cascade_in('0), .p(p),
        .cascade_out(unused_cascade)
    );
    assign sum = ADDS ? BITS'(p) : BITS'(p) + addend;
  end else begin : g_row
    wire [2:0] digit = 3'(b);
    wire [BITS-1:0] multiple = digit[0] ? BITS'(a) : digit[1] ? BITS'(a) << 1 : '0;
    wire unused_overflow;
    qdf_carry #(.BITS(BITS)) adder (
        .a(in), .differ(in ^ multiple ^ {BITS{digit[2]}}), .carry(digit[2]), .sum({unused_overflow, sum})
    );
  end
endmodule

`default_nettype wire
