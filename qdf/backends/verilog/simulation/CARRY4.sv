`default_nettype none

// A model of AMD's four-bit carry chain. A bit passes on the carry if S is set, and DI if not.
module CARRY4 (
    input  wire       CYINIT,
    input  wire       CI,
    input  wire [3:0] DI,
    input  wire [3:0] S,
    output wire [3:0] O,
    output wire [3:0] CO
);
  // The two addends differ where S is set, and both equal DI elsewhere.
  wire [4:0] sum = {1'b0, DI} + {1'b0, DI ^ S} + {4'b0, CYINIT | CI};
  assign O  = sum[3:0];
  assign CO = sum[4:1] ^ {1'b0, S[3:1]};
endmodule

`default_nettype wire
