`default_nettype none

// y = value >> SHIFT, made even if TIES_TO_EVEN and the bits shifted out are all 0, then clamped where asked.
//
// Latency 2, in cycles in which `en` is high.
module qdf_round #(
    parameter int BITS = 20,
    parameter bit SIGNED = 1,
    parameter int SHIFT = 8,
    parameter bit TIES_TO_EVEN = 1,
    parameter int OUT_BITS = 8,
    parameter bit CLAMP_LOW = 1,
    parameter bit CLAMP_HIGH = 1,
    parameter longint LOW = -128,
    parameter longint HIGH = 127
) (
    input  wire                 clk,
    input  wire                 en,
    input  wire  [    BITS-1:0] value,
    output logic [OUT_BITS-1:0] y
);
  localparam int WHOLE_BITS = (BITS - SHIFT > OUT_BITS ? BITS - SHIFT : OUT_BITS) + 1;

  // a < b as gates, which fold against a constant where an operator would become a carry chain.
  function automatic logic less(logic [WHOLE_BITS-1:0] a, logic [WHOLE_BITS-1:0] b);
    less = 1'b0;
    for (int i = 0; i < WHOLE_BITS; i++) if (a[i] != b[i]) less = i == WHOLE_BITS - 1 ? a[i] : b[i];
  endfunction

  wire signed [BITS:0] extended = {SIGNED && value[BITS-1], value};
  wire tie = TIES_TO_EVEN && SHIFT > 0 && (value & ~({BITS{1'b1}} << SHIFT)) == '0;

  wire [WHOLE_BITS-1:0] whole;
  qdf_delay #(.WIDTH(WHOLE_BITS), .CYCLES(1)) delay (
      .clk, .en, .in(WHOLE_BITS'(extended >>> SHIFT) & ~WHOLE_BITS'(tie)), .out(whole)
  );

  always_ff @(posedge clk)
    if (en) begin
      if (CLAMP_LOW && less(whole, WHOLE_BITS'(LOW))) y <= OUT_BITS'(LOW);
      else if (CLAMP_HIGH && less(WHOLE_BITS'(HIGH), whole)) y <= OUT_BITS'(HIGH);
      else y <= OUT_BITS'(whole);
    end
endmodule

`default_nettype wire
