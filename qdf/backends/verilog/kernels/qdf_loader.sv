`default_nettype none

// Numbers the WORDS words of a load, and puts them on the bus {valid, number, word} that every qdf_loaded_rom watches.
//
// `loaded` rises after the last word, and falls again with the first of another load. Latency 1, one word per cycle.
module qdf_loader #(
    parameter int WORDS = 5
) (
    input  wire         clk,
    input  wire         rst,
    input  wire  [63:0] in_data,
    input  wire         in_valid,
    output wire         in_ready,
    output logic [96:0] load,
    output logic        loaded
);
  wire [(WORDS > 1 ? $clog2(WORDS) : 1)-1:0] number;
  wire last;
  qdf_cycle #(.COUNT(WORDS)) words (.clk, .rst, .next(in_valid), .index(number), .last);

  assign in_ready = !rst;
  always_ff @(posedge clk) begin
    load   <= {in_valid && !rst, 32'(number), in_data};
    loaded <= !rst && (in_valid ? last : loaded);
  end
endmodule

`default_nettype wire
