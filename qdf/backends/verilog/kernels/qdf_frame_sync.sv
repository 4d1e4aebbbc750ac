`default_nettype none

// Makes whole frames of BEATS beats out of a stream on which `starts` marks each frame's first beat.
//
// Beats between frames are dropped. If a frame is cut short by the next, zeros complete it, and any frame that starts
// meanwhile is dropped whole: that gives the accelerator the time to catch up with a camera that cannot wait.
// Each camera counts the frames that it has so `skipped`, and one that is behind another skips its next frame too.
// Latency 0, one beat per cycle. No valid depends on a ready.
module qdf_frame_sync #(
    parameter int WIDTH = 8,
    parameter int BEATS = 6,
    parameter int CAMERAS = 2
) (
    input  wire                     clk,
    input  wire                     rst,
    input  wire                     starts,
    input  wire  [CAMERAS-1:0][2:0] all_skipped,
    output logic [             2:0] skipped,
    input  wire  [       WIDTH-1:0] in_data,
    input  wire                     in_valid,
    output wire                     in_ready,
    output wire  [       WIDTH-1:0] out_data,
    output wire                     out_valid,
    input  wire                     out_ready
);
  logic in_frame, filling;
  wire  moves = out_valid && out_ready, last;
  wire [(BEATS > 1 ? $clog2(BEATS) : 1)-1:0] unused_beat;
  qdf_cycle #(.COUNT(BEATS)) beats (.clk, .rst, .next(moves), .index(unused_beat), .last);

  logic [CAMERAS-1:0] ahead;
  always_ff @(posedge clk)
    for (int i = 0; i < CAMERAS; i++) ahead[i] <= !rst && CAMERAS > 1 && 3'(all_skipped[i] - skipped - 1'b1) < 3'd3;

  wire passes = !filling && (in_frame ? !starts : starts && ahead == '0);
  assign out_data  = filling ? '0 : in_data;
  assign out_valid = filling || in_valid && passes;
  assign in_ready  = !passes || out_ready;

  always_ff @(posedge clk)
    if (rst || moves && last) {in_frame, filling} <= '0;
    else {in_frame, filling} <= {in_frame || moves, filling || in_frame && in_valid && starts};

  always_ff @(posedge clk)
    if (rst || CAMERAS == 1) skipped <= '0;
    else if (in_valid && starts && !passes) skipped <= skipped + 1'b1;
endmodule

`default_nettype wire
