// RUN: qdf-opt %s | qdf-opt | filecheck %s
// RUN: qdf-opt %s --print-op-generic | qdf-opt | filecheck %s

qdf.graph (%x: !qdf.int<1x2x2x2, [0, 3]>) {
// CHECK: qdf.graph (%x: !qdf.int<1x2x2x2, [0, 3]>) {
  %dense = qint.conv %x weights<[[[[1, -2]]], [[[3, 0]]]]> : !qdf.int<1x2x2x2, [-6, 9]>
  // CHECK-NEXT{LITERAL}: %dense = qint.conv %x weights<[[[[1, -2]]], [[[3, 0]]]]> : !qdf.int<1x2x2x2, [-6, 9]>
  %depthwise = qint.conv %x fill<2> weights<[[[[1]]], [[[2]]]]> window<before = [1, 0]> : !qdf.int<1x3x2x2, [0, 6]>
  // CHECK-NEXT{LITERAL}: %depthwise = qint.conv %x fill<2> weights<[[[[1]]], [[[2]]]]> window<before = [1, 0]> : !qdf.int<1x3x2x2, [0, 6]>
  %max = qint.pool %dense kind<"max"> window<kernel = [2, 1]> : !qdf.int<1x1x2x2, [-6, 9]>
  // CHECK-NEXT: %max = qint.pool %dense kind<"max"> window<kernel = [2, 1]> : !qdf.int<1x1x2x2, [-6, 9]>
  %sum = qint.pool %depthwise fill<1> kind<"sum"> window<kernel = [3, 1]> : !qdf.int<1x1x2x2, [0, 18]>
  // CHECK-NEXT: %sum = qint.pool %depthwise fill<1> kind<"sum"> window<kernel = [3, 1]> : !qdf.int<1x1x2x2, [0, 18]>
  %steps = qint.threshold %max thresholds<[[[0, 4], [1, 1]]]> falling<[[0, 1]]> : !qdf.int<1x1x2x2, [-1, 1]>
  // CHECK-NEXT{LITERAL}: %steps = qint.threshold %max thresholds<[[[0, 4], [1, 1]]]> falling<[[0, 1]]> : !qdf.int<1x1x2x2, [-1, 1]>
  %y = qint.scale %steps, %sum multipliers<[[[3, 4]], [[5, 6]]]> drops<[0, 1]> bias<[[1], [2]]> shift<2> ties_to_even<1> : !qdf.int<1x1x2x2, [0, 7]>
  // CHECK-NEXT{LITERAL}: %y = qint.scale %steps, %sum multipliers<[[[3, 4]], [[5, 6]]]> drops<[0, 1]> bias<[[1], [2]]> shift<2> ties_to_even<1> : !qdf.int<1x1x2x2, [0, 7]>
  %product = qint.multiply %y, %steps drop<1> : !qdf.int<1x1x2x2, [-4, 3]>
  // CHECK-NEXT: %product = qint.multiply %y, %steps drop<1> : !qdf.int<1x1x2x2, [-4, 3]>
  %entry = qint.lookup %y table<[9, 7, 5, 3, 1, 0, 0, -1]> : !qdf.int<1x1x2x2, [-1, 9]>
  // CHECK-NEXT: %entry = qint.lookup %y table<[9, 7, 5, 3, 1, 0, 0, -1]> : !qdf.int<1x1x2x2, [-1, 9]>
  %root = qint.recurrence %entry function<"root"> shift<4> least<2> : !qdf.int<1x1x2x2, [0, 12]>
  // CHECK-NEXT: %root = qint.recurrence %entry function<"root"> shift<4> least<2> : !qdf.int<1x1x2x2, [0, 12]>
  qdf.return %y
  // CHECK-NEXT: qdf.return %y
}
