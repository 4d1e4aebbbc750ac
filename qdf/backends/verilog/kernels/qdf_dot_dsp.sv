`default_nettype none

// The dot products of one vector with FIELDS vectors of signed weights, in DSPs, each up to an offset.
//
// A lane's weights share a DSP, PITCH bits apart. Cascades of up to CASCADE lanes start from OFFSET in every field,
// which keeps the fields from borrowing from each other, and a tree adds the cascades.
// Latency LATENCY >= 3 + CASCADE + log3(cascades), in cycles in which `en` is high.
module qdf_dot_dsp #(
    parameter int SIMD = 3,
    parameter int FIELDS = 2,
    parameter int ACTIVATION_BITS = 8,
    parameter bit ACTIVATION_SIGNED = 0,
    parameter int WEIGHT_BITS = 8,
    parameter int PITCH = 17,
    parameter int CASCADE = 2,
    parameter logic [47:0] OFFSET = 65280,
    parameter int OUT_BITS = 18,
    parameter int LATENCY = 6
) (
    input  wire                                         clk,
    input  wire                                         en,
    input  wire [  SIMD-1:0][ACTIVATION_BITS-1:0]       activations,
    input  wire [FIELDS-1:0][SIMD-1:0][WEIGHT_BITS-1:0] weights,
    output wire [FIELDS-1:0][OUT_BITS-1:0]              sums
);
  localparam int CASCADES = (SIMD + CASCADE - 1) / CASCADE;
  // The first cascade is the short one, so that all end in the same cycle.
  localparam int MISSING = CASCADES * CASCADE - SIMD;
  localparam logic [47:0] OFFSETS = 48'({FIELDS{OFFSET[PITCH-1:0]}});

  wire [FIELDS-1:0][CASCADES-1:0][PITCH-1:0] fields;

  for (genvar s = 0; s < SIMD; s++) begin : g_lane
    localparam int PLACE = (s + MISSING) % CASCADE;
    localparam bit CASCADED = s > 0 && PLACE > 0;

    wire [ACTIVATION_BITS-1:0] activation;
    wire [FIELDS-1:0][WEIGHT_BITS-1:0] early, late;
    qdf_delay #(.WIDTH(ACTIVATION_BITS + FIELDS * WEIGHT_BITS), .CYCLES(PLACE)) skew (
        .clk, .en, .in({activations[s], early}), .out({activation, late})
    );

    // A weight is its bits less twice its sign bit, so the pre-adder packs signed weights from wiring alone.
    logic [26:0] bits, signs;
    always_comb begin
      {bits, signs} = '0;
      for (int f = 0; f < FIELDS; f++) begin
        bits |= 27'(late[f]) << f * PITCH;
        signs |= 27'(late[f][WEIGHT_BITS-1]) << f * PITCH + WEIGHT_BITS;
      end
    end

    /* verilator lint_off UNUSEDSIGNAL */
    wire [47:0] p, cascade_in, cascade_out;
    /* verilator lint_on UNUSEDSIGNAL */
    if (CASCADED) begin : g_next
      assign cascade_in = g_lane[s-1].cascade_out;
    end else begin : g_first
      assign cascade_in = '0;
    end

    qdf_dsp #(.CASCADED(CASCADED)) dsp (
        .clk, .en, .a(bits), .minus(signs), .c(CASCADED ? '0 : OFFSETS), .cascade_in, .p, .cascade_out,
        .b(18'($signed({ACTIVATION_SIGNED && activation[ACTIVATION_BITS-1], activation})))
    );

    for (genvar f = 0; f < FIELDS; f++) begin : g_field
      assign early[f] = weights[f][s];
      if (PLACE == CASCADE - 1) begin : g_end
        assign fields[f][(s+MISSING)/CASCADE] = p[f*PITCH+:PITCH];
      end
    end
  end

  for (genvar f = 0; f < FIELDS; f++) begin : g_sum
    wire unused_carry;
    qdf_sum #(.N(CASCADES), .BITS(PITCH), .CARRIES(0), .OUT_BITS(OUT_BITS), .LATENCY(LATENCY - 3 - CASCADE)) tree (
        .clk, .en, .words(fields[f]), .carries('0), .sum(sums[f]), .carry(unused_carry)
    );
  end
endmodule

`default_nettype wire
