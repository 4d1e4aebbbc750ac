`default_nettype none

// A qdf_rom that is read in order, and then from the start again. It moves on to the following row after `next`.
//
// Latency 1, in cycles in which `en` is high: `data` is the row that was current in the cycle before.
module qdf_cyclic_rom #(
    parameter int DEPTH = 5,
    parameter int WIDTH = 8,
    parameter STYLE = "logic",
    parameter string FILE = ""
) (
    input  wire             clk,
    input  wire             rst,
    input  wire             en,
    input  wire             next,
    output wire [WIDTH-1:0] data
);
  wire [(DEPTH > 1 ? $clog2(DEPTH) : 1)-1:0] address;
  wire unused_last;
  qdf_cycle #(.COUNT(DEPTH)) row (.clk, .rst, .next(en && next), .index(address), .last(unused_last));
  qdf_rom #(.DEPTH(DEPTH), .WIDTH(WIDTH), .STYLE(STYLE), .FILE(FILE)) rom (.clk, .en, .address, .data);
endmodule

`default_nettype wire
