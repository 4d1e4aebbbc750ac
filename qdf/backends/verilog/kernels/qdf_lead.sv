`default_nettype none

// How many beats have arrived in a ring beyond the end of a window, which moves by -`retreat` after `read`.
//
// `room` is low once that has reached MOST, and follows the window's moves a cycle late. Both outputs are registers.
module qdf_lead #(
    parameter int BITS = 6,
    parameter int FIRST = -4,
    parameter int MOST = 9
) (
    input  wire            clk,
    input  wire            rst,
    input  wire            write,
    input  wire            read,
    input  wire [BITS-1:0] retreat,
    output wire            arrived,
    output logic           room
);
  logic signed [BITS-1:0] lead;
  wire [BITS-1:0] moved;
  wire unused_overflow;
  qdf_carry #(.BITS(BITS)) adder (
      .a(lead), .differ(lead ^ (read ? retreat : '0)), .carry(write), .sum({unused_overflow, moved})
  );

  always_ff @(posedge clk)
    if (rst) {lead, room} <= {BITS'(FIRST), FIRST < MOST};
    else {lead, room} <= {moved, lead < BITS'(MOST - 1) || lead == BITS'(MOST - 1) && !write};
  assign arrived = !lead[BITS-1];
endmodule

`default_nettype wire
