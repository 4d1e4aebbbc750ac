`default_nettype none

// Joins two streams into their products, lane by lane: bits DROP and up of a * b. Stream 0 is a unless SWAPPED.
//
// Each step of PLAN adds one partial product to the total, lowest first. A DSP takes a slice of each operand, which is
// unsigned unless it is the top one. A row of LUTs takes all of a, and a Booth digit: two bits of b as two's
// complement, plus the bit below them if that belongs to another digit.
// Latency 1 + that of the steps, one beat per cycle. No valid depends on a ready.
module qdf_product #(
    parameter int LANES = 1,
    parameter int A_BITS = 8, B_BITS = 4,
    parameter bit A_SIGNED = 1, B_SIGNED = 1,
    parameter bit SWAPPED = 0,
    parameter int STEPS = 2,
    parameter logic [STEPS-1:0][55:0] PLAN = {56'h0a_01_02_02_08_00_00, 56'h0a_00_02_00_08_00_00},
    parameter int DROP = 0,
    parameter int OUT_BITS = 12
) (
    input  wire                             clk,
    input  wire                             rst,
    input  wire [LANES*(A_BITS+B_BITS)-1:0] in_data,
    input  wire [                      1:0] in_valid,
    output wire [                      1:0] in_ready,
    output wire [       LANES*OUT_BITS-1:0] out_data,
    output wire                             out_valid,
    input  wire                             out_ready
);
  // `bits` of the total change, from the partial product's position up. The rest are their sign.
  typedef struct packed {logic [7:0] bits, borrows, b_bits, b_lsb, a_bits, a_lsb, dsp;} step_t;

  localparam logic [7:0][2:0] BOOTH = {3'd0, -3'd1, -3'd1, -3'd2, 3'd2, 3'd1, 3'd1, 3'd0};
  localparam int TOTAL_BITS = DROP + OUT_BITS;

  // The cycle in which a step gets its operands.
  function automatic int start(int index);
    start = 1;
    for (int i = 0; i < index; i++) start += PLAN[i][0] ? 5 : 1;
  endfunction

  wire en;
  qdf_pipeline #(.LATENCY(start(STEPS))) pipeline (.clk, .rst, .in_valid(&in_valid), .en, .out_valid, .out_ready);
  assign in_ready = {2{en && &in_valid}};

  wire [LANES-1:0][A_BITS-1:0] as = in_data[(SWAPPED ? LANES * B_BITS : 0)+:LANES*A_BITS];
  wire [LANES-1:0][B_BITS-1:0] bs = in_data[(SWAPPED ? 0 : LANES * A_BITS)+:LANES*B_BITS];

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    wire signed [B_BITS:0] b = {B_SIGNED && bs[lane][B_BITS-1], bs[lane]};

    for (genvar i = 0; i < STEPS; i++) begin : g_step
      localparam step_t STEP = PLAN[i];
      localparam int A_LSB = int'(STEP.a_lsb), B_LSB = int'(STEP.b_lsb), POSITION = A_LSB + B_LSB;
      localparam int X_BITS = int'(STEP.a_bits), Y_BITS = STEP.dsp[0] ? int'(STEP.b_bits) : 3, BITS = int'(STEP.bits);

      // a travels beside the total.
      /* verilator lint_off UNUSEDSIGNAL */
      wire [TOTAL_BITS-1:0] so_far, total;
      /* verilator lint_on UNUSEDSIGNAL */
      wire [A_BITS-1:0] a_before, a_now;
      if (i == 0) begin : g_first
        assign {so_far, a_before} = {TOTAL_BITS'(0), as[lane]};
      end else begin : g_next
        assign {so_far, a_before} = {g_step[i-1].total, g_step[i-1].a_now};
      end
      qdf_delay #(.WIDTH(A_BITS), .CYCLES(i == 0 ? 1 : start(i) - start(i - 1))) a_delay (
          .clk, .en, .in(a_before), .out(a_now)
      );
      wire signed [A_BITS:0] a = {A_SIGNED && a_now[A_BITS-1], a_now};

      // The top bit of a lower slice is its sign, 0.
      localparam bit X_IS_TOP = A_LSB + X_BITS >= A_BITS + int'(!A_SIGNED);
      localparam bit Y_IS_TOP = B_LSB + Y_BITS >= B_BITS + int'(!B_SIGNED);
      wire [X_BITS-1:0] x = X_BITS'(a >>> A_LSB) & {X_BITS{1'b1}} >> !X_IS_TOP;
      wire [Y_BITS-1:0] slice = Y_BITS'(b >>> B_LSB) & {Y_BITS{1'b1}} >> !Y_IS_TOP;
      wire [2:0] digit = BOOTH[{2'(b >>> B_LSB), STEP.borrows[0] && b[B_LSB-int'(STEP.borrows)]}];
      wire [Y_BITS-1:0] y;
      qdf_delay #(.WIDTH(Y_BITS), .CYCLES(start(i))) y_delay (
          .clk, .en, .in(STEP.dsp[0] ? slice : Y_BITS'(digit)), .out(y)
      );

      wire signed [BITS-1:0] upper;
      qdf_multiply #(.BITS(BITS), .A_BITS(X_BITS), .B_BITS(Y_BITS), .DSP(STEP.dsp[0])) multiply (
          .clk, .en, .a(x), .b(y), .in(so_far[POSITION+:BITS]), .out(upper)
      );

      // The bits below the position are final, and those below DROP have made their last carry.
      localparam int KEPT = POSITION > DROP ? POSITION - DROP : 0;
      if (KEPT > 0) begin : g_lower
        wire [KEPT-1:0] lower;
        qdf_delay #(.WIDTH(KEPT), .CYCLES(start(i + 1) - start(i))) delay (
            .clk, .en, .in(so_far[DROP+:KEPT]), .out(lower)
        );
        assign total = TOTAL_BITS'($signed({upper, lower})) << DROP;
      end else begin : g_upper
        assign total = TOTAL_BITS'(upper) << POSITION;
      end
    end

    assign out_data[lane*OUT_BITS+:OUT_BITS] = g_step[STEPS-1].total[DROP+:OUT_BITS];
  end
endmodule

`default_nettype wire
