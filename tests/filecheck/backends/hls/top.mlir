// RUN: qdf-opt %s -t qdf-hls | filecheck %s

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
// CHECK:      // "/block.0/caf\u00e9"
// CHECK-NEXT: struct threshold2_block_0_caf {
// CHECK-NEXT:   static constexpr int N = 3, LOWEST = 0;

// CHECK:      void qdf_top(
// CHECK-NEXT:   Partition 0: 3x2 integers in [0, 7], 2 to a beat.
// CHECK-NEXT:   hls::stream<qdf_hls::Input<8>>& s_axis_0,
// CHECK:        hls::stream<qdf_hls::Output<16>>& m_axis_0

// Every stream has 16 places. The skip also has its FIFO's 10, and 16 for the one task that it bypasses.
// CHECK:        hls::stream<Beat<UInt<3>, 2>, 16> fork1_stem_out0(
// CHECK-NEXT:   hls::stream<Beat<UInt<3>, 2>, 42> fork1_stem_out1(
// CHECK-NEXT:   hls::stream<Beat<UInt<2>, 2>, 16> threshold2_block_0_caf_out0(

// CHECK:        // "stem"
// CHECK-NEXT:   fork<layers::fork1_stem>(receive0_s_axis_0_out0, fork1_stem_out0, fork1_stem_out1);
// CHECK:        // "add"
// CHECK-NEXT:   affine<layers::affine3_add>(threshold2_block_0_caf_out0, fork1_stem_out1, affine3_add_out0);
// CHECK:        send<layers::send4_m_axis_0>(affine3_add_out0, m_axis_0);
