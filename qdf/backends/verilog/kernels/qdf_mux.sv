`default_nettype none

// Picks one of N words. An index past the last picks any of them.
module qdf_mux #(
    parameter int N = 5,
    parameter int WIDTH = 4
) (
    input  wire [N-1:0][WIDTH-1:0] words,
    input  wire [   $clog2(N)-1:0] index,
    output wire [       WIDTH-1:0] picked
);
  assign picked = words[index];
endmodule

`default_nettype wire
