`default_nettype none

// The near half of a stream's crossing to another die. Each wire to qdf_die_entry has a register at both ends.
//
// `out_ready` is not a handshake: it says that the far half has room for what is on its way and more.
// Latency 1, one beat per cycle. No valid depends on a ready, nor does `in_ready`.
module qdf_die_exit #(
    parameter int WIDTH = 8
) (
    input  wire              clk,
    input  wire              rst,
    input  wire  [WIDTH-1:0] in_data,
    input  wire              in_valid,
    output logic             in_ready,
    (* shreg_extract = "no" *) output logic [WIDTH-1:0] out_data,
    output logic             out_valid,
    input  wire              out_ready
);
  always_ff @(posedge clk) {out_data, out_valid, in_ready} <= {in_data, in_valid && in_ready && !rst, out_ready};
endmodule

`default_nettype wire
