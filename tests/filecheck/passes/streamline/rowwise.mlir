// RUN: qdf-opt %s --split-input-file -p qnn-streamline | filecheck %s

// NormalizeIntegers: the variance is 4·Σx² − (Σx)², and the deviation 4·x − Σx. The root is taken once a row.
qdf.graph (%x: !qdf.int<1x1x2x4, [0, 3]>) {
  %r = qnn.dequantize %x scales<[0.5]> bias<7.0> : !qdf.real<1x1x2x4>
  %n = qnn.normalize %r epsilon<1.0e-05> : !qdf.real<1x1x2x4>
  %y = qnn.quantize %n : !qdf.int<1x1x2x4, [-2, 1]>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT:            %0 = qint.multiply %x, %x :
// CHECK-NEXT{LITERAL}:   %1 = qint.conv %0 weights<[[[[1, 1, 1, 1]]]]> : !qdf.int<1x1x2x1, [0, 36]>
// CHECK-NEXT{LITERAL}:   %2 = qint.conv %x weights<[[[[1, 1, 1, 1]]]]> : !qdf.int<1x1x2x1, [0, 12]>
// CHECK-NEXT:            %3 = qint.multiply %2, %2 :
// CHECK-NEXT{LITERAL}:   %4 = qint.scale %1, %3 multipliers<[[[4]], [[-1]]]>
// CHECK-NEXT:            %5 = qdf.broadcast %2
// CHECK-NEXT{LITERAL}:   %6 = qint.scale %x, %5 multipliers<[[[4]], [[-1]]]> drops<[0, 0]> : !qdf.int<1x1x2x4, [-12, 12]>
// CHECK:                 qint.recurrence {{.*}} function<"root"> {{.*}} : !qdf.int<1x1x2x1,
// CHECK-NEXT:            qint.recurrence {{.*}} function<"reciprocal"> {{.*}} : !qdf.int<1x1x2x1,
// CHECK-NOT:             qnn.
// CHECK:                 qdf.return

// -----

// SoftmaxIntegers: with a scale of ln 2, the table halves from one entry to the next. Its first is 2^(25 + 1 + 2).
qdf.graph (%x: !qdf.int<1x1x1x2, [0, 2]>) {
  %r = qnn.dequantize %x scales<[0.6931471805599453]> : !qdf.real<1x1x1x2>
  %s = qnn.softmax %r : !qdf.real<1x1x1x2>
  %y = qnn.quantize %s : !qdf.int<1x1x1x2, [0, 1]>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %0 = qint.scale %x multipliers<[[[-1]]]> drops<[0]> bias<[[2]]>
// CHECK-NEXT:            %1 = qint.lookup %0 table<[268435456, 134217728, 67108864]>
// CHECK-NOT:             qnn.
// CHECK:                 qdf.return

// -----

// Not a softmax that no quantizer follows, even with a contraction after it: that is a detector's decoding.
qdf.graph (%x: !qdf.int<1x1x1x2, [0, 2]>) {
  %r = qnn.dequantize %x scales<[0.5]> : !qdf.real<1x1x1x2>
  %s = qnn.softmax %r : !qdf.real<1x1x1x2>
  %y = qnn.conv %s weights<[[[[0, 1]]]]> : !qdf.real<1x1x1x1>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NOT:    qint.
// CHECK:        %s = qnn.softmax %r
// CHECK-NEXT:   %y = qnn.conv %s

// -----

// RankIntegers: the key 4·x + 3 − index is largest for the first of the largest elements.
qdf.graph (%x: !qdf.int<1x3, [0, 7]>) {
  %r = qnn.dequantize %x scales<[0.5]> : !qdf.real<1x3>
  %y = qnn.top %r indices<1> : !qdf.real<1x1>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %0 = qint.scale %x multipliers<[[[4]]]> drops<[0]> bias<[[3, 2, 1]]>
// CHECK:                 qint.pool {{.*}} kind<"max"> window<kernel = [1, 3]>
// CHECK:                 %y = qnn.dequantize {{.*}} scales<[1.0]> : !qdf.real<1x1>
