`default_nettype none

// Reads ROWS rows of WIDTH bits over AXI4, again and again, from OFFSET bytes past `base`. Each row is whole 64-bit words.
//
// It asks for a burst only when its queue has room for all of it, so it never holds up a shared interconnect. Bursts
// are 512 bytes and aligned, so none crosses a 4 KiB boundary. `failed` reports an error response, until reset.
module qdf_dram_reader #(
    parameter int ROWS = 70,
    parameter int WIDTH = 100,
    parameter logic [63:0] OFFSET = 4096
) (
    input  wire              clk,
    input  wire              rst,
    input  wire  [     63:0] base,
    input  wire              enable,
    output logic             failed,
    output logic [     63:0] araddr,
    output wire  [      7:0] arlen,
    output wire  [      2:0] arsize,
    output wire  [      1:0] arburst,
    output logic             arvalid,
    input  wire              arready,
    /* verilator lint_off UNUSEDSIGNAL */
    input  wire  [     63:0] rdata,
    input  wire  [      1:0] rresp,
    input  wire              rlast,
    /* verilator lint_on UNUSEDSIGNAL */
    input  wire              rvalid,
    output wire              rready,
    output wire  [WIDTH-1:0] out_data,
    output wire              out_valid,
    input  wire              out_ready
);
  localparam int PARTS = (WIDTH + 63) / 64, WORDS = ROWS * PARTS, WORD_BITS = WIDTH < 64 ? WIDTH : 64;
  localparam int BURST = 64, BURSTS = (WORDS + BURST - 1) / BURST, QUEUE = 512;

  wire asks = arvalid && arready, last_burst;
  wire [(BURSTS > 1 ? $clog2(BURSTS) : 1)-1:0] burst;
  qdf_cycle #(.COUNT(BURSTS)) bursts (.clk, .rst, .next(asks), .index(burst), .last(last_burst));
  assign {arlen, arsize, arburst} = {8'(last_burst ? (WORDS - 1) % BURST : BURST - 1), 3'd3, 2'b01};

  wire [WORD_BITS-1:0] word;
  wire word_valid, word_ready;
  logic [$clog2(QUEUE):0] promised;  // the words that have been asked for and have not left the queue
  logic [63:0] start;
  logic enabled, left;
  always_ff @(posedge clk) begin
    {start, enabled, left} <= {base + OFFSET, enable, word_valid && word_ready};
    promised <= promised + (asks ? 10'(arlen) + 1'b1 : '0) - 10'(left);
    if (!arvalid) araddr <= start + 64'(burst) * 8 * BURST;
    arvalid <= arvalid ? !arready : enabled && promised <= 10'(QUEUE - BURST);
    failed  <= failed || rvalid && rresp[1];
    if (rst) {promised, arvalid, enabled, left, failed} <= '0;
  end

  qdf_fifo #(.WIDTH(WORD_BITS), .DEPTH(QUEUE), .STYLE("block")) queue (
      .clk, .rst, .in_data(rdata[WORD_BITS-1:0]), .in_valid(rvalid), .in_ready(rready),
      .out_data(word), .out_valid(word_valid), .out_ready(word_ready)
  );

  if (PARTS == 1) begin : g_words
    assign {out_data, out_valid, word_ready} = {word, word_valid, out_ready};
  end else begin : g_rows
    qdf_widen #(.IN_WIDTH(64), .OUT_WIDTH(WIDTH), .BEATS(PARTS)) rows (
        .clk, .rst, .in_data(word), .in_valid(word_valid), .in_ready(word_ready), .out_data, .out_valid, .out_ready
    );
  end
endmodule

`default_nettype wire
