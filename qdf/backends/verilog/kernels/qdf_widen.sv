`default_nettype none

// Gathers narrow beats into wide ones, the first in the low bits. A pixel has BEATS narrow beats, and starts a new wide one.
//
// Latency 1, one narrow beat per cycle. No valid depends on a ready.
module qdf_widen #(
    parameter int IN_WIDTH = 4,
    parameter int OUT_WIDTH = 12,
    parameter int BEATS = 7
) (
    input  wire                  clk,
    input  wire                  rst,
    input  wire  [ IN_WIDTH-1:0] in_data,
    input  wire                  in_valid,
    output wire                  in_ready,
    output wire  [OUT_WIDTH-1:0] out_data,
    output logic                 out_valid,
    input  wire                  out_ready
);
  localparam int PARTS = (OUT_WIDTH + IN_WIDTH - 1) / IN_WIDTH;

  assign in_ready = !out_valid || out_ready;
  wire next = in_valid && in_ready;

  /* verilator lint_off UNUSEDSIGNAL */
  wire [$clog2(PARTS)-1:0] part;
  logic [PARTS-1:0][IN_WIDTH-1:0] parts;
  /* verilator lint_on UNUSEDSIGNAL */
  wire last;
  qdf_parts #(.PARTS(PARTS), .BEATS(BEATS)) counter (.clk, .rst, .next, .part, .last);

  if (BEATS % PARTS == 0) begin : g_shifted
    always_ff @(posedge clk) if (next) parts <= {in_data, parts[PARTS-1:1]};
  end else begin : g_addressed
    for (genvar i = 0; i < PARTS; i++) begin : g_part
      always_ff @(posedge clk) if (next && part == i) parts[i] <= in_data;
    end
  end
  assign out_data = OUT_WIDTH'(parts);

  always_ff @(posedge clk)
    if (rst) out_valid <= 1'b0;
    else if (in_ready) out_valid <= in_valid && last;
endmodule

`default_nettype wire
