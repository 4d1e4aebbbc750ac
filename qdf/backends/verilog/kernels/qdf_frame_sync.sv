`default_nettype none

// Makes whole frames of BEATS beats out of a stream on which `starts` marks each frame's first beat.
//
// Beats between frames are dropped. If a frame is cut short by the next, zeros complete it, and any frame that starts
// meanwhile is dropped whole: that gives the accelerator the time to catch up with a camera that cannot wait.
// Latency 0, one beat per cycle. No valid depends on a ready.
module qdf_frame_sync #(
    parameter int WIDTH = 8,
    parameter int BEATS = 6
) (
    input  wire             clk,
    input  wire             rst,
    input  wire             starts,
    input  wire [WIDTH-1:0] in_data,
    input  wire             in_valid,
    output wire             in_ready,
    output wire [WIDTH-1:0] out_data,
    output wire             out_valid,
    input  wire             out_ready
);
  logic in_frame, filling;
  wire  moves = out_valid && out_ready, last;
  wire [(BEATS > 1 ? $clog2(BEATS) : 1)-1:0] unused_beat;
  qdf_cycle #(.COUNT(BEATS)) beats (.clk, .rst, .next(moves), .index(unused_beat), .last);

  wire passes = !filling && starts != in_frame;
  assign out_data  = filling ? '0 : in_data;
  assign out_valid = filling || in_valid && passes;
  assign in_ready  = !passes || out_ready;

  always_ff @(posedge clk)
    if (rst || moves && last) {in_frame, filling} <= '0;
    else {in_frame, filling} <= {in_frame || moves, filling || in_frame && in_valid && starts};
endmodule

`default_nettype wire
