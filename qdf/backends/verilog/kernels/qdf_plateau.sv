`default_nettype none

// Counts `next` through COUNT places. It `stays` at the REPEATS places from FIRST on, each of which is like the next.
module qdf_plateau #(
    parameter int COUNT = 5,
    parameter int FIRST = 1,
    parameter int REPEATS = 2
) (
    input  wire  clk,
    input  wire  rst,
    input  wire  next,
    output logic stays,
    output wire  last
);
  localparam int BITS = COUNT > 1 ? $clog2(COUNT) : 1;
  localparam logic [BITS-1:0] BEFORE = BITS'((FIRST + COUNT - 1) % COUNT), FINAL = BITS'(FIRST + REPEATS - 1);

  wire [BITS-1:0] index;
  qdf_cycle #(.COUNT(COUNT)) places (.clk, .rst, .next, .index, .last);

  always_ff @(posedge clk)
    if (rst || REPEATS == 0) stays <= FIRST == 0 && REPEATS > 0;
    else if (next) stays <= stays ? index != FINAL : index == BEFORE;
endmodule

`default_nettype wire
