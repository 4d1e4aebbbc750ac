`default_nettype none

// Gives floor(sqrt(x * 2^SHIFT)) if ROOT, and floor(2^SHIFT / x) if not, for x = max(input, LEAST). It must fit BITS.
//
// Each round finds one bit, without restoring: it subtracts the trial term from the remainder, or adds it if that is
// negative, and the bit is 1 unless the new remainder is negative. Each of STAGES units does ROUNDS rounds.
// Latency STAGES * ROUNDS + 1, one beat per ROUNDS cycles. No valid depends on a ready.
module qdf_recurrence #(
    parameter bit ROOT = 1,
    parameter int IN_BITS = 8,
    parameter bit IN_SIGNED = 0,
    parameter int X_BITS = 8,
    parameter logic [X_BITS-1:0] LEAST = 1,  // or 0, if no input is below it
    parameter int SHIFT = 6,
    parameter int BITS = 7,
    parameter int OUT_BITS = 8,
    parameter int STAGES = 2,
    localparam int ROUNDS = (BITS + STAGES - 1) / STAGES
) (
    input  wire                 clk,
    input  wire                 rst,
    input  wire  [ IN_BITS-1:0] in_data,
    input  wire                 in_valid,
    output wire                 in_ready,
    output logic [OUT_BITS-1:0] out_data,
    output wire                 out_valid,
    input  wire                 out_ready
);
  localparam int ALL_ROUNDS = STAGES * ROUNDS;  // those beyond BITS find bits that are dropped
  localparam int OPERAND_BITS = ROOT ? 2 * BITS : X_BITS;

  logic [ALL_ROUNDS:0] in_round;
  logic busy;  // whether the first unit has rounds to go after this one
  wire en = !out_valid || out_ready;
  assign in_ready  = en && !busy;
  assign out_valid = in_round[ALL_ROUNDS];
  always_ff @(posedge clk)
    if (rst) {in_round, busy} <= '0;
    else if (en) begin
      in_round <= {in_round[ALL_ROUNDS-1:0], in_valid && !busy};
      busy <= ROUNDS > 1 && (busy ? !in_round[ROUNDS > 1 ? ROUNDS - 2 : 0] : in_valid);
    end

  wire too_small = IN_SIGNED && in_data[IN_BITS-1] || LEAST != 0 && X_BITS'(in_data) <= LEAST - 1'b1;
  wire [X_BITS-1:0] x = too_small ? LEAST : X_BITS'(in_data);

  for (genvar i = 0; i < STAGES; i++) begin : g_unit
    localparam int FOUND_BITS = (i + 1) * ROUNDS, REST_BITS = (ROOT ? FOUND_BITS : X_BITS) + 2;

    // A root takes in its operand two bits at a time. A division's remainder is held doubled.
    logic [OPERAND_BITS-1:0] operand;
    logic [REST_BITS-1:0] rest;
    logic [FOUND_BITS-1:0] found;

    wire negative = rest[REST_BITS-1];
    wire [REST_BITS-1:0] trial = ROOT ? REST_BITS'({found, negative, 1'b1}) : REST_BITS'(operand);
    wire [REST_BITS-1:0] shifted = ROOT ? rest << 2 | REST_BITS'(2'(operand >> OPERAND_BITS - 2)) : rest;
    wire [REST_BITS-1:0] sum;
    wire unused_overflow;
    qdf_carry #(.BITS(REST_BITS)) adder (
        .a(shifted), .differ(shifted ^ trial ^ {REST_BITS{!negative}}), .carry(!negative), .sum({unused_overflow, sum})
    );
    // The mask tells synthesis which bits have only ever held zeros.
    wire [OPERAND_BITS-1:0] next_operand = ROOT ? operand << 2 & '1 << SHIFT + 2 * i * ROUNDS + 2 : operand;
    wire signed [REST_BITS-1:0] next_rest = ROOT ? sum : sum << 1;
    wire [FOUND_BITS-1:0] next_found = FOUND_BITS'({found, !sum[REST_BITS-1]});

    wire loads;
    wire [OPERAND_BITS+REST_BITS+FOUND_BITS-1:0] loaded;
    if (i == 0) begin : g_first
      localparam logic [REST_BITS-1:0] DIVIDEND = ROOT ? '0 : REST_BITS'(1) << SHIFT + 1 - BITS;
      assign loads  = !busy;
      assign loaded = {OPERAND_BITS'(x) << (ROOT ? SHIFT : 0), DIVIDEND, FOUND_BITS'(0)};
    end else begin : g_next
      assign loads  = in_round[i*ROUNDS-1];
      assign loaded = {
        g_unit[i-1].next_operand, REST_BITS'(g_unit[i-1].next_rest), FOUND_BITS'(g_unit[i-1].next_found)
      };
    end
    always_ff @(posedge clk)
      if (en) {operand, rest, found} <= loads || ROUNDS == 1 ? loaded : {next_operand, next_rest, next_found};
  end

  always_ff @(posedge clk) if (en) out_data <= OUT_BITS'(g_unit[STAGES-1].next_found[ALL_ROUNDS-1-:BITS]);
endmodule

`default_nettype wire
