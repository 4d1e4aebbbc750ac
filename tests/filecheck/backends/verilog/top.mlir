// RUN: qdf-opt %s --split-input-file -t qdf-verilog | filecheck %s

// A skip connection. Ports are padded to bytes: 2 lanes of 3 bits in, and of 5 bits out.
qdf.graph (%x: !qdf.int<3x2, [0, 7]>) {
  %y = qdf.device %x (%in: !qdf.stream<3x2, [0, 7], 2>) {
    %arm, %skip = qstream.fork %in : !qdf.stream<3x2, [0, 7], 2>, !qdf.stream<3x2, [0, 7], 2> loc("stem")
    %t = qstream.threshold %arm thresholds<[[[2, 4, 6]]]> : !qdf.stream<3x2, [0, 3], 2> loc("/block.0/caf%C3%A9")
    %late = qstream.fifo %skip depth<10> : !qdf.stream<3x2, [0, 7], 2> loc("stem")
    %s = qstream.scale %t, %late multipliers<[[[1]], [[2]]]> drops<[0, 0]> : !qdf.stream<3x2, [0, 17], 2> loc("add")
    qdf.return %s
  } : !qdf.int<3x2, [0, 17]>
  qdf.return %y
}
// CHECK:      module qdf_top (
// CHECK-NEXT:   input wire ap_clk,
// CHECK:        Partition 0: 3x2 integers in [0, 7], 2 to a beat.
// CHECK-NEXT:   input wire [7:0] s_axis_0_tdata,
// CHECK-NEXT:   input wire s_axis_0_tvalid,
// CHECK-NEXT:   output wire s_axis_0_tready,
// CHECK:        output wire [15:0] m_axis_0_tdata,
// CHECK-NEXT:   output wire m_axis_0_tvalid,
// CHECK-NEXT:   input wire m_axis_0_tready,
// CHECK-NEXT:   output wire m_axis_0_tlast,
// CHECK-NEXT:   input wire ap_rst_n
// CHECK:        wire [5:0] s_axis_0_data = s_axis_0_tdata[5:0];
// CHECK:        qdf_fork #(
// CHECK-NEXT:     .WIDTH(6), .N(2)
// CHECK-NEXT:   ) fork0_stem (
// CHECK:          .in_data(s_axis_0_data),
// CHECK:          .out_data({fork0_stem_1_data, fork0_stem_0_data}),
// CHECK:        "/block.0/caf\u00e9"
// CHECK-NEXT:   wire [3:0] threshold1_block_0_caf_data;
// CHECK:          .in_data(fork0_stem_0_data),
// CHECK:        qdf_fifo #(
// CHECK-NEXT:     .WIDTH(6), .DEPTH(10), .STYLE("distributed")
// CHECK:          .in_data(fork0_stem_1_data),
// CHECK:        ) affine3_add (
// CHECK:          .in_data({fifo2_stem_data, threshold1_block_0_caf_data}),
// CHECK:          .COUNT(3)
// CHECK-NEXT:   ) m_axis_0_beats (
// CHECK:        assign m_axis_0_tdata = {6'b0, affine3_add_data};
// CHECK:      endmodule

// -----

// A convolution is a window and a matvec, a pool of tiles needs no window, and a reshape is only wires.
qdf.graph (%x: !qdf.int<1x1x3x2, [0, 3]>) {
  %y = qdf.device %x (%in: !qdf.stream<1x1x3x2, [0, 3], 1>) {
    %wide = qstream.repack %in : !qdf.stream<1x1x3x2, [0, 3], 2> loc("conv")
    %c = qstream.conv %wide depth<8> weights<[[[[1, 0], [2, 2]]]]> window<kernel = [1, 2]> : !qdf.stream<1x1x2x1, [0, 15], 1> loc("conv")
    %p = qstream.pool %c kind<"max"> window<kernel = [1, 2]> : !qdf.stream<1x1x1x1, [0, 15], 1> loc("max")
    %flat = qstream.reshape %p : !qdf.stream<1, [0, 15], 1> loc("flatten")
    %two = qstream.select %flat axis<0> indices<[0, 0]> : !qdf.stream<2, [0, 15], 2> loc("tile")
    qdf.return %two
  } : !qdf.int<2, [0, 15]>
  qdf.return %y
}
// CHECK:      qdf_widen #(
// CHECK-NEXT:   .IN_WIDTH(2), .OUT_WIDTH(4), .BEATS(2)
// CHECK:      qdf_window #(
// CHECK-NEXT:   .HEIGHT(1), .WIDTH(3), .KERNEL_ROWS(1), .KERNEL_COLUMNS(2),
// CHECK:        .in_data(widen0_conv_data),
// CHECK:      qdf_matvec #(
// CHECK:        .in_data(window1_conv_data),
// CHECK:      ) pool3_max (
// CHECK:        .in_data(matvec2_conv_data),
// CHECK:      ) select4_tile (
// CHECK:        .in_data(pool3_max_data),
// CHECK:      assign m_axis_0_tdata = select4_tile_data;

// -----

// All partitions share one top, and their ports are numbered across it.
qdf.graph (%x: !qdf.int<1, [0, 3]>) {
  %a = qdf.device %x (%in: !qdf.stream<1, [0, 3], 1>) {
    %t = qstream.threshold %in thresholds<[[[2]]]> : !qdf.stream<1, [0, 1], 1> loc("a")
    qdf.return %t
  } : !qdf.int<1, [0, 1]>
  %r = qnn.dequantize %a scales<[2.5]> : !qdf.real<1>
  %q = qnn.quantize %r : !qdf.int<1, [0, 7]>
  %b = qdf.device %q (%in: !qdf.stream<1, [0, 7], 1>) {
    %t = qstream.threshold %in thresholds<[[[2]]]> : !qdf.stream<1, [0, 1], 1> loc("b")
    qdf.return %t
  } : !qdf.int<1, [0, 1]>
  qdf.return %b
}
// CHECK:      Partition 1: 1 integers in [0, 7], 1 to a beat.
// CHECK-NEXT: s_axis_1_tdata
// CHECK:      .in_data(s_axis_0_data),
// CHECK:      .in_data(s_axis_1_data),
// CHECK:      assign m_axis_0_tdata = {7'b0, threshold0_a_data};
// CHECK:      assign m_axis_1_tdata = {7'b0, threshold1_b_data};
