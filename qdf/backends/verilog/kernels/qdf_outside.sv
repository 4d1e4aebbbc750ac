`default_nettype none

// Whether position·STRIDE + tap·DILATION - BEFORE lies outside an axis of SIZE pixels.
//
// Only a few positions at each end can, so this compares with constants and needs no arithmetic.
module qdf_outside #(
    parameter int SIZE = 9,
    parameter int POSITIONS = 5,
    parameter int STRIDE = 2,
    parameter int TAPS = 3,
    parameter int DILATION = 1,
    parameter int BEFORE = 1
) (
    /* verilator lint_off UNUSEDSIGNAL */
    input wire [(POSITIONS > 1 ? $clog2(POSITIONS) : 1)-1:0] position,
    input wire [(TAPS > 1 ? $clog2(TAPS) : 1)-1:0] tap,
    /* verilator lint_on UNUSEDSIGNAL */
    output wire outside
);
  // The first position that puts a tap at or after `place`.
  function automatic int reaching(int place, int of_tap);
    int distance = place + BEFORE - of_tap * DILATION;
    return distance <= 0 ? 0 : (distance + STRIDE - 1) / STRIDE;
  endfunction

  wire [TAPS-1:0] by_tap;
  for (genvar t = 0; t < TAPS; t++) begin : g_tap
    localparam int ENTERS = reaching(0, t), LEAVES = reaching(SIZE, t);
    localparam int EARLY = ENTERS < POSITIONS ? ENTERS : POSITIONS, LATE = LEAVES < POSITIONS ? POSITIONS - LEAVES : 0;
    logic matched;
    always_comb begin
      matched = 1'b0;
      for (int p = 0; p < EARLY; p++) matched |= int'(position) == p;
      for (int p = POSITIONS - LATE; p < POSITIONS; p++) matched |= int'(position) == p;
    end
    assign by_tap[t] = matched && int'(tap) == t;
  end
  assign outside = |by_tap;
endmodule

`default_nettype wire
