`default_nettype none

// Cuts wide beats into narrow ones, the low bits first. A pixel has BEATS narrow beats; what lies past them is dropped.
//
// Latency 2, one narrow beat per cycle. No valid depends on a ready.
module qdf_narrow #(
    parameter int IN_WIDTH = 12,
    parameter int OUT_WIDTH = 4,
    parameter int BEATS = 7
) (
    input  wire                  clk,
    input  wire                  rst,
    input  wire  [ IN_WIDTH-1:0] in_data,
    input  wire                  in_valid,
    output wire                  in_ready,
    output logic [OUT_WIDTH-1:0] out_data,
    output logic                 out_valid,
    input  wire                  out_ready
);
  localparam int PARTS = (IN_WIDTH + OUT_WIDTH - 1) / OUT_WIDTH;

  logic [PARTS-1:0][OUT_WIDTH-1:0] parts;
  logic holding;
  wire advance = !out_valid || out_ready;

  wire [$clog2(PARTS)-1:0] part;
  wire last;
  qdf_parts #(.PARTS(PARTS), .BEATS(BEATS)) counter (.clk, .rst, .next(holding && advance), .part, .last);

  // As an array, or synthesis multiplies the index by the width.
  wire [OUT_WIDTH-1:0] words[PARTS];
  for (genvar i = 0; i < PARTS; i++) begin : g_word
    assign words[i] = parts[i];
  end

  assign in_ready = !holding || last && advance;

  always_ff @(posedge clk) begin
    if (in_ready) holding <= in_valid;
    if (in_ready && in_valid) parts <= (PARTS * OUT_WIDTH)'(in_data);
    if (advance) {out_data, out_valid} <= {words[part], holding};
    if (rst) {holding, out_valid} <= '0;
  end
endmodule

`default_nettype wire
