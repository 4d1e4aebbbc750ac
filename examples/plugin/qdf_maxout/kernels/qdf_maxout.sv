`default_nettype none

// Gives the larger of each pair of elements. With one lane, a pair takes two beats; otherwise LANES is even.
//
// Latency 1, one beat per cycle. No valid depends on a ready.
module qdf_maxout #(
    parameter int LANES = 1,
    parameter int IN_BITS = 4,
    parameter int OUT_BITS = 4,
    parameter int SIGNED = 1,
    localparam int PAIRS = (LANES + 1) / 2
) (
    input  wire                            clk,
    input  wire                            rst,
    input  wire  [      LANES*IN_BITS-1:0] in_data,
    input  wire                            in_valid,
    output wire                            in_ready,
    output logic [PAIRS-1:0][OUT_BITS-1:0] out_data,
    output wire                            out_valid,
    input  wire                            out_ready
);
  wire en, complete;
  qdf_pipeline #(.LATENCY(1)) pipeline (.clk, .rst, .in_valid(in_valid && complete), .en, .out_valid, .out_ready);
  assign in_ready = en;

  wire [PAIRS-1:0][1:0][IN_BITS-1:0] pairs;
  if (LANES == 1) begin : g_serial
    logic second;
    logic [IN_BITS-1:0] first;
    always_ff @(posedge clk) begin
      if (in_valid && en) {second, first} <= {!second, in_data};
      if (rst) second <= 1'b0;
    end
    assign {complete, pairs} = {second, in_data, first};
  end else begin : g_parallel
    assign {complete, pairs} = {1'b1, in_data};
  end

  for (genvar i = 0; i < PAIRS; i++) begin : g_pair
    wire signed [IN_BITS:0] a = {SIGNED != 0 && pairs[i][0][IN_BITS-1], pairs[i][0]};
    wire signed [IN_BITS:0] b = {SIGNED != 0 && pairs[i][1][IN_BITS-1], pairs[i][1]};
    always_ff @(posedge clk) if (en) out_data[i] <= OUT_BITS'(a > b ? a : b);
  end
endmodule

`default_nettype wire
