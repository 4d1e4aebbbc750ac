// RUN: qdf-opt %s | qdf-opt | filecheck %s

// Reals, of any rank.
"test.op"() : () -> !qdf.real<1x8x8x4>
// CHECK: () -> !qdf.real<1x8x8x4>
"test.op"() : () -> !qdf.real<3>
// CHECK: () -> !qdf.real<3>
"test.op"() : () -> !qdf.real<>
// CHECK: () -> !qdf.real<>

// Integers, up to the widest range.
"test.op"() : () -> !qdf.int<1x4, [-8, 7]>
// CHECK: () -> !qdf.int<1x4, [-8, 7]>
"test.op"() : () -> !qdf.int<4, [5, 5]>
// CHECK: () -> !qdf.int<4, [5, 5]>
"test.op"() : () -> !qdf.int<1, [-4611686018427387904, 4611686018427387903]>
// CHECK: () -> !qdf.int<1, [-4611686018427387904, 4611686018427387903]>

// Streams, whose lanes need not divide the channels.
"test.op"() : () -> !qdf.stream<2x5, [0, 255], 2>
// CHECK: () -> !qdf.stream<2x5, [0, 255], 2>
