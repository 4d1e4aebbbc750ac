`default_nettype none

// Picks the elements of each beat: output element i is input element INDICES[i], or zero if there is no such element.
//
// Wires alone.
module qdf_select #(
    parameter int BITS = 4,
    parameter int IN_LANES = 2,
    parameter int OUT_LANES = 3,
    parameter logic [OUT_LANES-1:0][31:0] INDICES = {32'd0, 32'hffffffff, 32'd1}
) (
    /* verilator lint_off UNUSEDSIGNAL */
    input  wire                      clk,
    input  wire                      rst,
    input  wire [ IN_LANES*BITS-1:0] in_data,
    /* verilator lint_on UNUSEDSIGNAL */
    input  wire                      in_valid,
    output wire                      in_ready,
    output wire [OUT_LANES*BITS-1:0] out_data,
    output wire                      out_valid,
    input  wire                      out_ready
);
  assign {out_valid, in_ready} = {in_valid, out_ready};

  for (genvar i = 0; i < OUT_LANES; i++) begin : g_lane
    if (INDICES[i] < IN_LANES) begin : g_picked
      assign out_data[i*BITS+:BITS] = in_data[INDICES[i]*BITS+:BITS];
    end else begin : g_zero
      assign out_data[i*BITS+:BITS] = '0;
    end
  end
endmodule

`default_nettype wire
