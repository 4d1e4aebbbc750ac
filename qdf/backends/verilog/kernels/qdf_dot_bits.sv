`default_nettype none

// Counts the lanes in which two bits agree, which is the dot product of bits with bipolar weights, up to an offset.
//
// Three lanes have six inputs, so two LUTs count them. Latency LATENCY >= log3(SIMD / 3), in cycles in which `en` is high.
module qdf_dot_bits #(
    parameter int SIMD = 8,
    parameter int OUT_BITS = 4,
    parameter int LATENCY = 1
) (
    input  wire                clk,
    input  wire                en,
    input  wire [    SIMD-1:0] activations,
    input  wire [    SIMD-1:0] weights,
    output wire [OUT_BITS-1:0] sum,
    output wire                carry
);
  localparam int TRIPLES = (SIMD + 2) / 3;

  wire [SIMD-1:0] agree = activations ~^ weights;
  wire [TRIPLES-1:0][2:0] triples = (3 * TRIPLES)'(agree);
  wire [TRIPLES-1:0][1:0] counts;

  for (genvar i = 0; i < TRIPLES; i++) begin : g_triple
    wire [2:0] t = triples[i];
    assign counts[i] = {t[0] & t[1] | t[0] & t[2] | t[1] & t[2], ^t};
  end

  qdf_sum #(.N(TRIPLES), .BITS(2), .CARRIES(0), .OUT_BITS(OUT_BITS), .LATENCY(LATENCY)) tree (
      .clk, .en, .words(counts), .carries('0), .sum, .carry
  );
endmodule

`default_nettype wire
