`default_nettype none

// A queue of at least DEPTH beats.
//
// Latency at most 2, one beat per cycle. No valid depends on a ready, and beyond a DEPTH of 2, nor does `in_ready`.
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
    output logic [WIDTH-1:0] out_data,
    output logic             out_valid,
    input  wire              out_ready
);
  wire waiting;  // a beat is queued behind the output register
  wire advance = !out_valid || out_ready;

  always_ff @(posedge clk)
    if (rst) out_valid <= 1'b0;
    else if (advance) out_valid <= waiting;

  if (DEPTH == 1) begin : g_one_register
    assign {waiting, in_ready} = {in_valid, advance};
    always_ff @(posedge clk) if (advance) out_data <= in_data;
  end else if (DEPTH == 2) begin : g_two_registers
    logic [WIDTH-1:0] held;
    logic holding;
    assign {waiting, in_ready} = {holding, !holding || advance};
    always_ff @(posedge clk) begin
      if (in_ready) {held, holding} <= {in_data, in_valid};
      if (advance) out_data <= held;
      if (rst) holding <= 1'b0;
    end
  end else begin : g_memory
    localparam int BITS = $clog2(DEPTH);
    wire write = in_valid && in_ready, read = waiting && advance;
    wire [BITS-1:0] head, tail;
    wire head_wraps, tail_wraps;
    logic lapped;  // the tail has wrapped once more than the head

    qdf_cycle #(.COUNT(DEPTH)) writes (.clk, .rst, .next(write), .index(tail), .last(tail_wraps));
    qdf_cycle #(.COUNT(DEPTH)) reads (.clk, .rst, .next(read), .index(head), .last(head_wraps));
    always_ff @(posedge clk) lapped <= !rst && lapped ^ (write && tail_wraps) ^ (read && head_wraps);
    assign {waiting, in_ready} = head == tail ? {lapped, !lapped} : 2'b11;

    qdf_ram #(.DEPTH(DEPTH), .WIDTH(WIDTH), .STYLE(STYLE)) ram (
        .clk, .write, .write_address(tail), .write_data(in_data), .read, .read_address(head), .read_data(out_data)
    );
  end
endmodule

`default_nettype wire
