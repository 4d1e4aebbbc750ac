`default_nettype none

// Multiplies a stream of vectors by constant weights. For each of GROUPS sets of weights in turn, it takes STEPS beats
// and gives one beat of PE sums. A beat holds SIMD activations for all PEs, or if DEPTHWISE, element s*PE+p for PE p.
//
// Latency DOT_LATENCY + TRITS + 4 from a sum's last beat, one beat per cycle. No valid depends on a ready, and unless
// STEPS is 1, nor does `in_ready`.
module qdf_matvec #(
    parameter int STEPS = 3,
    parameter int PE = 2,
    parameter int SIMD = 3,
    parameter int GROUPS = 2,
    parameter bit DEPTHWISE = 0,
    parameter int ACTIVATION_BITS = 4,
    parameter bit ACTIVATION_SIGNED = 0,
    parameter int WEIGHT_BITS = 4,  // two's complement, but a single bit stands for -1 or +1
    parameter int SUM_BITS = 12,
    parameter int DOT_LATENCY = 2,
    parameter string STYLE = "cut activations",  // or "cut weights", "bits" or "dsp"
    parameter DIGITS = 16'b01_00_11_10_01_00_11_10,  // see qdf_dot_rows
    parameter int FIELDS = 1,  // see qdf_dot_dsp
    parameter int PITCH = 8,
    parameter int CASCADE = 1,
    parameter logic [47:0] OFFSET = 0,
    parameter CORRECTION_STYLE = "logic",
    parameter string CORRECTIONS = "",
    parameter bit TRITS = 0,  // whether WEIGHTS holds five weights in each byte
    parameter WEIGHT_STYLE = "logic",
    parameter string WEIGHTS = "",
    localparam int IN_BITS = (DEPTHWISE ? SIMD * PE : SIMD) * ACTIVATION_BITS
) (
    input  wire                    clk,
    input  wire                    rst,
    input  wire  [    IN_BITS-1:0] in_data,
    input  wire                    in_valid,
    output wire                    in_ready,
    output logic [PE*SUM_BITS-1:0] out_data,
    output logic                   out_valid,
    input  wire                    out_ready
);
  localparam int BYTES = (PE * SIMD + 4) / 5, WEIGHTS_BITS = PE * SIMD * WEIGHT_BITS;
  localparam int ROW_BITS = TRITS ? 8 * BYTES : WEIGHTS_BITS;
  localparam int FETCH = TRITS ? 2 : 1;  // the cycles that weights take to arrive

  wire done;
  wire en = !(done && out_valid) || STEPS == 1 && out_ready;
  assign in_ready = en;

  wire [(STEPS > 1 ? $clog2(STEPS) : 1)-1:0] unused_step;
  wire last_step;
  qdf_cycle #(.COUNT(STEPS)) step (.clk, .rst, .next(en && in_valid), .index(unused_step), .last(last_step));

  wire [ROW_BITS-1:0] row;
  qdf_cyclic_rom #(.DEPTH(GROUPS * STEPS), .WIDTH(ROW_BITS), .STYLE(WEIGHT_STYLE), .FILE(WEIGHTS)) weight_rom (
      .clk, .rst, .en, .next(in_valid), .data(row)
  );

  wire [WEIGHTS_BITS-1:0] weights;
  if (TRITS) begin : g_trits
    wire [BYTES-1:0][7:0] codes;
    wire [BYTES-1:0][9:0] unpacked;
    qdf_delay #(.WIDTH(ROW_BITS), .CYCLES(1)) delay (.clk, .en, .in(row), .out(codes));
    for (genvar i = 0; i < BYTES; i++) begin : g_byte
      qdf_trits unpack (.code(codes[i]), .weights(unpacked[i]));
    end
    assign weights = WEIGHTS_BITS'(unpacked);
  end else begin : g_plain
    assign weights = row;
  end

  wire [IN_BITS-1:0] activations;
  wire last;
  qdf_delay #(.WIDTH(IN_BITS + 1), .CYCLES(FETCH)) delay (
      .clk, .en, .in({in_data, last_step}), .out({activations, last})
  );

  logic [FETCH-1:0] valids;
  always_ff @(posedge clk)
    if (rst) valids <= '0;
    else if (en) valids <= FETCH'({valids, in_valid});

  wire [PE*SUM_BITS-1:0] sums;
  qdf_mac_array #(
      .PE(PE), .SIMD(SIMD), .GROUPS(GROUPS), .DEPTHWISE(DEPTHWISE), .ACTIVATION_BITS(ACTIVATION_BITS),
      .ACTIVATION_SIGNED(ACTIVATION_SIGNED), .WEIGHT_BITS(WEIGHT_BITS), .SUM_BITS(SUM_BITS), .DOT_LATENCY(DOT_LATENCY),
      .STYLE(STYLE), .DIGITS(DIGITS), .FIELDS(FIELDS), .PITCH(PITCH), .CASCADE(CASCADE), .OFFSET(OFFSET),
      .CORRECTION_STYLE(CORRECTION_STYLE), .CORRECTIONS(CORRECTIONS)
  ) array (
      .clk, .rst, .en, .valid(valids[FETCH-1]), .last, .activations, .weights, .sums, .done
  );

  always_ff @(posedge clk) if (en && done) out_data <= sums;
  always_ff @(posedge clk) out_valid <= !rst && (en && done || out_valid && !out_ready);
endmodule

`default_nettype wire
