`default_nettype none

// A memory with a write port and a registered read port. Reading the word that is being written gives either value.
module qdf_ram #(
    parameter int DEPTH = 48,
    parameter int WIDTH = 8,
    /* verilator lint_off UNUSEDPARAM */
    parameter STYLE = "distributed",  // or "block"
    /* verilator lint_on UNUSEDPARAM */
    localparam int ADDRESS_BITS = DEPTH > 1 ? $clog2(DEPTH) : 1
) (
    input  wire                     clk,
    input  wire                     write,
    input  wire  [ADDRESS_BITS-1:0] write_address,
    input  wire  [       WIDTH-1:0] write_data,
    input  wire                     read,
    input  wire  [ADDRESS_BITS-1:0] read_address,
    output logic [       WIDTH-1:0] read_data
);
  (* ram_style = STYLE, no_rw_check *) logic [WIDTH-1:0] words[DEPTH];

  always_ff @(posedge clk) if (write) words[write_address] <= write_data;
  always_ff @(posedge clk) if (read) read_data <= words[read_address];
endmodule

`default_nettype wire
