`default_nettype none

// The sum, or if MAX the maximum, of the TAPS taps in each beat. Element tap·LANES + lane belongs to that lane.
//
// Latency $clog2(TAPS), one beat per cycle. No valid depends on a ready.
module qdf_combine #(
    parameter int TAPS = 3,
    parameter int LANES = 2,
    parameter int IN_BITS = 4,
    parameter int OUT_BITS = 6,
    parameter bit SIGNED = 0,
    parameter bit MAX = 0
) (
    input  wire                          clk,
    input  wire                          rst,
    input  wire [TAPS*LANES*IN_BITS-1:0] in_data,
    input  wire                          in_valid,
    output wire                          in_ready,
    output wire [    LANES*OUT_BITS-1:0] out_data,
    output wire                          out_valid,
    input  wire                          out_ready
);
  qdf_pipeline #(.LATENCY($clog2(TAPS))) pipeline (.clk, .rst, .in_valid, .en(in_ready), .out_valid, .out_ready);

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    wire [TAPS-1:0][IN_BITS-1:0] taps;
    for (genvar tap = 0; tap < TAPS; tap++) begin : g_tap
      assign taps[tap] = in_data[(tap*LANES+lane)*IN_BITS+:IN_BITS];
    end
    qdf_tree #(.N(TAPS), .BITS(IN_BITS), .OUT_BITS(OUT_BITS), .SIGNED(SIGNED), .MAX(MAX)) tree (
        .clk, .en(in_ready), .in(taps), .out(out_data[lane*OUT_BITS+:OUT_BITS])
    );
  end
endmodule

`default_nettype wire
