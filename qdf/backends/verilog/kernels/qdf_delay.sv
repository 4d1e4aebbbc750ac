`default_nettype none

// Delays a word by CYCLES >= 0 cycles in which `en` is high, in flip-flops: a shift-register LUT would cost area.
module qdf_delay #(
    parameter int WIDTH  = 8,
    parameter int CYCLES = 3
) (
    /* verilator lint_off UNUSEDSIGNAL */
    input  wire             clk,
    input  wire             en,
    /* verilator lint_on UNUSEDSIGNAL */
    input  wire [WIDTH-1:0] in,
    output wire [WIDTH-1:0] out
);
  if (CYCLES == 0) begin : g_wire
    assign out = in;
  end else begin : g_registers
    (* shreg_extract = "no" *) logic [CYCLES-1:0][WIDTH-1:0] stages;
    (* keep *) always_ff @(posedge clk) if (en) stages <= (CYCLES * WIDTH)'({stages, in});
    assign out = stages[CYCLES-1];
  end
endmodule

`default_nettype wire
