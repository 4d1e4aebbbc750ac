`default_nettype none

// The sum (modulo 2^OUT_BITS), or if MAX the maximum, of N words.
//
// Latency $clog2(N), in cycles in which `en` is high.
module qdf_tree #(
    parameter int N = 5,
    parameter int BITS = 8,
    parameter int OUT_BITS = 11,
    parameter bit SIGNED = 0,
    parameter bit MAX = 0
) (
    /* verilator lint_off UNUSEDSIGNAL */
    input  wire                clk,
    input  wire                en,
    /* verilator lint_on UNUSEDSIGNAL */
    input  wire [  N*BITS-1:0] in,
    output wire [OUT_BITS-1:0] out
);
  localparam int LEVELS = $clog2(N);

  for (genvar level = 0; level <= LEVELS; level++) begin : g_level
    localparam int WIDTH = MAX ? BITS : BITS + level;
    for (genvar i = 0; i << level < N; i++) begin : g_node
      logic [WIDTH-1:0] word;
      /* verilator lint_off UNUSEDSIGNAL */
      wire signed [WIDTH:0] value = {SIGNED && word[WIDTH-1], word};
      /* verilator lint_on UNUSEDSIGNAL */
      if (level == 0) begin : g_leaf
        assign word = in[i*BITS+:BITS];
      end else if ((2 * i + 1) << (level - 1) >= N) begin : g_single
        qdf_delay #(.WIDTH(WIDTH), .CYCLES(1)) delay (
            .clk, .en, .in(WIDTH'(g_level[level-1].g_node[2*i].value)), .out(word)
        );
      end else begin : g_pair
        wire signed [WIDTH:0] a = (WIDTH + 1)'(g_level[level-1].g_node[2*i].value);
        wire signed [WIDTH:0] b = (WIDTH + 1)'(g_level[level-1].g_node[2*i+1].value);
        always_ff @(posedge clk) if (en) word <= WIDTH'(MAX ? (a > b ? a : b) : a + b);
      end
    end
  end

  assign out = OUT_BITS'(g_level[LEVELS].g_node[0].value);
endmodule

`default_nettype wire
