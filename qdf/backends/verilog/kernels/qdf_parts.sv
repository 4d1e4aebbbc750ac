`default_nettype none

// Counts the PARTS narrow beats that make a wide one. A pixel has BEATS narrow beats, so its last wide beat may end early.
module qdf_parts #(
    parameter int PARTS = 3,
    parameter int BEATS = 7
) (
    input  wire                     clk,
    input  wire                     rst,
    input  wire                     next,
    output wire [$clog2(PARTS)-1:0] part,
    output wire                     last
);
  localparam int COUNTED = BEATS % PARTS == 0 ? 1 : BEATS;

  wire [(COUNTED > 1 ? $clog2(COUNTED) : 1)-1:0] unused_beat;
  wire last_beat, last_part;
  wire ends_early = COUNTED > 1 && last_beat;

  qdf_cycle #(.COUNT(COUNTED)) beats (.clk, .rst, .next, .index(unused_beat), .last(last_beat));
  qdf_cycle #(.COUNT(PARTS)) parts (.clk, .rst(rst || next && ends_early), .next, .index(part), .last(last_part));
  assign last = last_part || ends_early;
endmodule

`default_nettype wire
