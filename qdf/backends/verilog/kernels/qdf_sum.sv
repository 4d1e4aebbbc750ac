`default_nettype none

// A tree of three-input adders: sum + carry = the sum of (words[i] + carries[i]) << i*STEP, modulo 2^OUT_BITS.
//
// Words are unsigned, and `carries` must be 0 unless CARRIES is set. An adder takes in two carries for free and hands
// the third on. Latency LATENCY >= log3(N), in cycles in which `en` is high.
module qdf_sum #(
    parameter int N = 3,
    parameter int BITS = 4,
    parameter int STEP = 0,
    parameter bit CARRIES = 1,
    parameter int OUT_BITS = 6,
    parameter int LATENCY = 1
) (
    input  wire                    clk,
    input  wire                    en,
    input  wire [N-1:0][BITS-1:0]  words,
    input  wire [           N-1:0] carries,
    output wire [    OUT_BITS-1:0] sum,
    output wire                    carry
);
  function automatic int max(int a, int b);
    return a > b ? a : b;
  endfunction

  // The bits that the sum of `count` neighbouring words needs.
  function automatic int bits_of(int count);
    logic [255:0] weight = STEP == 0 ? 256'(count) : ((256'd1 << count * STEP) - 1) / 256'(max(2 ** STEP - 1, 1));
    int bits = $clog2((weight << BITS) - (CARRIES ? 0 : weight - 1));
    return bits < OUT_BITS ? bits : OUT_BITS;
  endfunction

  function automatic int log3(int count);
    log3 = 0;
    while (3 ** log3 < count) log3++;
  endfunction

  // A sum that is early waits here, where it is narrower than its words.
  localparam int WIDTH = bits_of(N), LEVELS = log3(N);
  logic [WIDTH:0] early;
  wire [WIDTH-1:0] total;
  qdf_delay #(.WIDTH(WIDTH + 1), .CYCLES(LATENCY - LEVELS)) delay (.clk, .en, .in(early), .out({total, carry}));
  assign sum = OUT_BITS'(total);

  if (N == 1) begin : g_leaf
    assign early = {WIDTH'(words), carries};
  end else begin : g_node
    // Parts of odd sizes leave no adder's input idle.
    localparam int N0 = (N + 2) / 3 | 1, N1 = (N - N0 + 1) / 2 | 1, N2 = N - N0 - N1;
    localparam int ADDER_BITS = max(max(bits_of(N0) - N0 * STEP, bits_of(N1)), N2 > 0 ? bits_of(N2) + N1 * STEP : 0);
    localparam int WIDE = N0 * STEP + ADDER_BITS;

    for (genvar i = 0; i < 3; i++) begin : g_part
      localparam int FIRST = i == 0 ? 0 : i == 1 ? N0 : N0 + N1, COUNT = i == 0 ? N0 : i == 1 ? N1 : N2;
      /* verilator lint_off UNUSEDSIGNAL */
      wire [OUT_BITS-1:0] part;
      /* verilator lint_on UNUSEDSIGNAL */
      wire part_carry;
      if (COUNT == 0) begin : g_empty
        assign {part, part_carry} = '0;
      end else begin : g_tree
        qdf_sum #(
            .N(COUNT), .BITS(BITS), .STEP(STEP), .CARRIES(CARRIES), .OUT_BITS(OUT_BITS), .LATENCY(LEVELS - 1)
        ) tree (
            .clk, .en, .words(words[FIRST+:COUNT]), .carries(carries[FIRST+:COUNT]), .sum(part), .carry(part_carry)
        );
      end
    end

    // The bits of part 0 below part 1 pass the adder by. For part 2, (w + c) << s = (w << s) + c * (2^s - 1) + c.
    wire [WIDE-1:0] low = WIDE'(g_part[0].part);
    wire [ADDER_BITS-1:0] fill = g_part[2].part_carry ? ~({ADDER_BITS{1'b1}} << N1 * STEP) : '0;
    /* verilator lint_off UNUSEDSIGNAL */
    wire [ADDER_BITS+1:0] high;
    /* verilator lint_on UNUSEDSIGNAL */
    qdf_add3 #(.BITS(ADDER_BITS)) adder (
        .a(low[N0*STEP+:ADDER_BITS]),
        .b(ADDER_BITS'(g_part[1].part)),
        .c(ADDER_BITS'(g_part[2].part) << N1 * STEP | fill),
        .carries({g_part[1].part_carry, g_part[2].part_carry}),
        .sum(high)
    );

    always_ff @(posedge clk)
      if (en) early <= {WIDTH'(high) << N0 * STEP | WIDTH'(low) & ~({WIDTH{1'b1}} << N0 * STEP), g_part[0].part_carry};
  end
endmodule

`default_nettype wire
