`default_nettype none

// Unpacks five ternary weights, in two's complement, from a byte. The code is that of ASTC textures, whose 3^5 values
// decode in a few LUTs where base 3 would take 40. Trit 2 stands for -1.
module qdf_trits (
    input  wire [7:0]      code,
    output wire [4:0][1:0] weights
);
  logic [4:0] rest;
  logic [4:0][1:0] trits;

  always_comb begin
    if (&code[4:2]) {trits[4:3], rest} = {2'd2, 2'd2, code[7:5], code[1:0]};
    else if (&code[6:5]) {trits[4:3], rest} = {2'd2, 1'b0, code[7], code[4:0]};
    else {trits[4:3], rest} = {1'b0, code};

    if (&rest[1:0]) trits[2:0] = {2'd2, 1'b0, rest[4:2]};
    else if (&rest[3:2]) trits[2:0] = {2'd2, 2'd2, rest[1:0]};
    else trits[2:0] = {1'b0, rest};
  end

  for (genvar i = 0; i < 5; i++) begin : g_weight
    assign weights[i] = {trits[i][1], |trits[i]};
  end
endmodule

`default_nettype wire
