`default_nettype none

// A queue of at least DEPTH beats.
//
// Latency at most 2, one beat per cycle. No valid depends on a ready, nor does `in_ready`.
module qdf_fifo #(
    parameter int WIDTH = 8,
    parameter int DEPTH = 24,
    parameter STYLE = "distributed"  // see qdf_ram
) (
    input  wire              clk,
    input  wire              rst,
    input  wire  [WIDTH-1:0] in_data,
    input  wire              in_valid,
    output wire              in_ready,
    output wire  [WIDTH-1:0] out_data,
    output wire              out_valid,
    input  wire              out_ready
);
  if (DEPTH <= 2) begin : g_registers
    qdf_stage #(.WIDTH(WIDTH)) stage (.*);
  end else begin : g_memory
    wire waiting;  // a beat is queued behind the output register
    wire advance;
    qdf_pipeline #(.LATENCY(1)) pipeline (.clk, .rst, .in_valid(waiting), .en(advance), .out_valid, .out_ready);

    localparam int BITS = $clog2(DEPTH);
    wire write = in_valid && in_ready, read = waiting && advance;
    wire [BITS-1:0] head, tail;
    wire unused_head_wraps, unused_tail_wraps;
    qdf_cycle #(.COUNT(DEPTH)) writes (.clk, .rst, .next(write), .index(tail), .last(unused_tail_wraps));
    qdf_cycle #(.COUNT(DEPTH)) reads (.clk, .rst, .next(read), .index(head), .last(unused_head_wraps));

    logic signed [BITS:0] spare;  // the beats in the memory, less one
    logic room;
    always_ff @(posedge clk) begin
      if (write != read) spare <= spare + (write ? (BITS + 1)'(1) : '1);
      room <= read || room && !(in_valid && spare == (BITS + 1)'(DEPTH - 2));
      if (rst) {spare, room} <= '1;
    end
    assign {waiting, in_ready} = {!spare[BITS], room};

    qdf_ram #(.DEPTH(DEPTH), .WIDTH(WIDTH), .STYLE(STYLE)) ram (
        .clk, .write, .write_address(tail), .write_data(in_data), .read, .read_address(head), .read_data(out_data)
    );
  end
endmodule

`default_nettype wire
