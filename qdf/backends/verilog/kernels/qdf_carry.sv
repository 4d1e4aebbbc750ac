`default_nettype none

// A carry chain: sum = a + b + carry, given `a` and `differ` = a ^ b.
//
// Only `differ` needs a LUT, so whatever selects b shares it. Synthesis would choose for itself which operand to wire
// past the LUT, and the wrong one costs a second LUT per bit.
module qdf_carry #(
    parameter int BITS = 6
) (
    input  wire [BITS-1:0] a,
    input  wire [BITS-1:0] differ,
    input  wire            carry,
    output wire [  BITS:0] sum
);
  localparam int CELLS = (BITS + 3) / 4;

  wire [CELLS-1:0][3:0] di = (4 * CELLS)'(a), s = (4 * CELLS)'(differ);
  /* verilator lint_off UNUSEDSIGNAL */
  wire [4*CELLS-1:0] o;
  /* verilator lint_on UNUSEDSIGNAL */

  for (genvar i = 0; i < CELLS; i++) begin : g_cell
    /* verilator lint_off UNUSEDSIGNAL */
    wire [3:0] co;
    /* verilator lint_on UNUSEDSIGNAL */
    wire ci;
    if (i == 0) begin : g_first
      assign ci = 1'b0;
    end else begin : g_next
      assign ci = g_cell[i-1].co[3];
    end
    CARRY4 chain (.CYINIT(i == 0 && carry), .CI(ci), .DI(di[i]), .S(s[i]), .O(o[4*i+:4]), .CO(co));
  end

  assign sum = {g_cell[CELLS-1].co[(BITS-1)%4], o[BITS-1:0]};
endmodule

`default_nettype wire
