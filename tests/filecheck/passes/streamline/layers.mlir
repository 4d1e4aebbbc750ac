// RUN: qdf-opt %s --split-input-file -p qnn-streamline | filecheck %s

// ConvolveIntegers: the bias 1 becomes each row's sum. The second row reaches both ends of the range: -1·3 and 3·3.
qdf.graph (%x: !qdf.int<1x1x1x2, [0, 3]>) {
  %r = qnn.dequantize %x scales<[0.5]> bias<1.0> : !qdf.real<1x1x1x2>
  %y = qnn.conv %r weights<[[[[1, 2]]], [[[3, -1]]]]> : !qdf.real<1x1x1x2>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %0 = qint.conv %x weights<[[[[1, 2]]], [[[3, -1]]]]> : !qdf.int<1x1x1x2, [-3, 9]>
// CHECK-NEXT{LITERAL}:   %y = qnn.dequantize %0 scales<[0.5]> bias<[[[[3.0, 2.0]]]]> : !qdf.real<1x1x1x2>
// CHECK-NEXT:            qdf.return %y

// -----

// Scales of [2, 1] quarters along the contracted axis go into the weights.
qdf.graph (%x: !qdf.int<1x1x1x2, [0, 3]>) {
  %r = qnn.dequantize %x scales<[[0.5, 0.25]]> : !qdf.real<1x1x1x2>
  %y = qnn.conv %r weights<[[[[1, 3]]]]> : !qdf.real<1x1x1x1>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %0 = qint.conv %x weights<[[[[2, 3]]]]> : !qdf.int<1x1x1x1, [0, 15]>
// CHECK-NEXT:            %y = qnn.dequantize %0 scales<[0.25]> : !qdf.real<1x1x1x1>
// CHECK-NEXT:            qdf.return %y

// -----

// A depthwise convolution contracts no channels, so they keep their scales.
qdf.graph (%x: !qdf.int<1x1x1x2, [0, 3]>) {
  %r = qnn.dequantize %x scales<[[0.5, 0.25]]> : !qdf.real<1x1x1x2>
  %y = qnn.conv %r weights<[[[[1]]], [[[3]]]]> : !qdf.real<1x1x1x2>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %0 = qint.conv %x weights<[[[[1]]], [[[3]]]]> : !qdf.int<1x1x1x2, [0, 9]>
// CHECK-NEXT{LITERAL}:   %y = qnn.dequantize %0 scales<[[[[[0.5, 0.25]]]]]> : !qdf.real<1x1x1x2>
// CHECK-NEXT:            qdf.return %y

// -----

// x/2 - 1 is zero at 2, so the padding is 2, and the bias is -1·(1 + 2 + 3) everywhere.
qdf.graph (%x: !qdf.int<1x1x2x1, [0, 3]>) {
  %r = qnn.dequantize %x scales<[0.5]> bias<-1.0> : !qdf.real<1x1x2x1>
  %y = qnn.conv %r weights<[[[[1], [2], [3]]]]> window<kernel = [1, 3], before = [0, 1], after = [0, 1]> : !qdf.real<1x1x2x1>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %0 = qint.conv %x fill<2> weights<[[[[1], [2], [3]]]]> window<kernel = [1, 3], before = [0, 1], after = [0, 1]> : !qdf.int<1x1x2x1, [0, 18]>
// CHECK-NEXT:            %y = qnn.dequantize %0 scales<[0.5]> bias<-6.0> : !qdf.real<1x1x2x1>
// CHECK-NEXT:            qdf.return %y

// -----

// x/2 + 1 is never zero, so the bias counts the taps that see the image: 2 + 3 on the left, and 1 + 2 on the right.
qdf.graph (%x: !qdf.int<1x1x2x1, [0, 3]>) {
  %r = qnn.dequantize %x scales<[0.5]> bias<1.0> : !qdf.real<1x1x2x1>
  %y = qnn.conv %r weights<[[[[1], [2], [3]]]]> window<kernel = [1, 3], before = [0, 1], after = [0, 1]> : !qdf.real<1x1x2x1>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %0 = qint.conv %x weights<[[[[1], [2], [3]]]]> window<kernel = [1, 3], before = [0, 1], after = [0, 1]> : !qdf.int<1x1x2x1, [0, 18]>
// CHECK-NEXT{LITERAL}:   %y = qnn.dequantize %0 scales<[0.5]> bias<[[[[5.0], [3.0]]]]> : !qdf.real<1x1x2x1>
// CHECK-NEXT:            qdf.return %y

// -----

// A bipolar tensor's zero lies between its integers, so it is written out as ±1 to be padded.
qdf.graph (%x: !qdf.int<1x1x2x1, [0, 1]>) {
  %r = qnn.dequantize %x scales<[2.0]> bias<-1.0> : !qdf.real<1x1x2x1>
  %y = qnn.conv %r weights<[[[[1], [2], [3]]]]> window<kernel = [1, 3], before = [0, 1], after = [0, 1]> : !qdf.real<1x1x2x1>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %0 = qint.scale %x multipliers<[[[2]]]> drops<[0]> bias<[[-1]]> : !qdf.int<1x1x2x1, [-1, 1]>
// CHECK-NEXT{LITERAL}:   %1 = qint.conv %0 weights<[[[[1], [2], [3]]]]> window<kernel = [1, 3], before = [0, 1], after = [0, 1]> : !qdf.int<1x1x2x1, [-6, 6]>
// CHECK-NEXT:            %y = qnn.dequantize %1 scales<[1.0]> : !qdf.real<1x1x2x1>
// CHECK-NEXT:            qdf.return %y

// -----

// Not with real weights.
qdf.graph (%x: !qdf.int<1x1x1x2, [0, 3]>) {
  %r = qnn.dequantize %x scales<[0.5]> : !qdf.real<1x1x1x2>
  %y = qnn.conv %r weights<[[[[0.1, 0.7]]]]> : !qdf.real<1x1x1x1>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT:            %r = qnn.dequantize %x scales<[0.5]> : !qdf.real<1x1x1x2>
// CHECK-NEXT{LITERAL}:   %y = qnn.conv %r weights<[[[[0.1, 0.7]]]]> : !qdf.real<1x1x1x1>
// CHECK-NEXT:            qdf.return %y

// -----

// In groups, related scales go into the weights of their own group.
qdf.graph (%x: !qdf.int<1x1x1x4, [0, 3]>) {
  %r = qnn.dequantize %x scales<[[0.5, 0.5, 1.0, 0.5]]> : !qdf.real<1x1x1x4>
  %y = qnn.conv %r weights<[[[[1, 2]]], [[[3, 4]]]]> : !qdf.real<1x1x1x2>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %0 = qint.conv %x weights<[[[[1, 2]]], [[[6, 4]]]]> : !qdf.int<1x1x1x2, [0, 30]>
// CHECK-NEXT:            %y = qnn.dequantize %0 scales<[0.5]>

// -----

// PoolIntegers: a sum of four has four times the range and the bias.
qdf.graph (%x: !qdf.int<1x2x2x1, [0, 3]>) {
  %r = qnn.dequantize %x scales<[0.5]> bias<1.0> : !qdf.real<1x2x2x1>
  %y = qnn.pool %r kind<"sum"> window<kernel = [2, 2]> : !qdf.real<1x1x1x1>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %0 = qint.pool %x kind<"sum"> window<kernel = [2, 2]> : !qdf.int<1x1x1x1, [0, 12]>
// CHECK-NEXT:   %y = qnn.dequantize %0 scales<[0.5]> bias<4.0> : !qdf.real<1x1x1x1>
// CHECK-NEXT:   qdf.return %y

// -----

// A maximum keeps both.
qdf.graph (%x: !qdf.int<1x2x2x1, [0, 3]>) {
  %r = qnn.dequantize %x scales<[0.5]> bias<1.0> : !qdf.real<1x2x2x1>
  %y = qnn.pool %r kind<"max"> window<kernel = [2, 2]> : !qdf.real<1x1x1x1>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %0 = qint.pool %x kind<"max"> window<kernel = [2, 2]> : !qdf.int<1x1x1x1, [0, 3]>
// CHECK-NEXT:   %y = qnn.dequantize %0 scales<[0.5]> bias<1.0> : !qdf.real<1x1x1x1>
// CHECK-NEXT:   qdf.return %y

// -----

// A channel on a negative scale is negated first.
qdf.graph (%x: !qdf.int<1x2x2x2, [0, 3]>) {
  %r = qnn.dequantize %x scales<[[0.5, -0.25]]> : !qdf.real<1x2x2x2>
  %y = qnn.pool %r kind<"max"> window<kernel = [2, 2]> : !qdf.real<1x1x1x2>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %0 = qint.scale %x multipliers<[[[1, -1]]]> drops<[0]> : !qdf.int<1x2x2x2, [-3, 3]>
// CHECK-NEXT:            %1 = qint.pool %0 kind<"max"> window<kernel = [2, 2]> : !qdf.int<1x1x1x2, [-3, 3]>
// CHECK-NEXT{LITERAL}:   %y = qnn.dequantize %1 scales<[[[[[0.5, 0.25]]]]]> : !qdf.real<1x1x1x2>
// CHECK-NEXT:            qdf.return %y

// -----

// A bias that differs between pixels decides the maximum, so it is added first: x/2 + [0, 1] = (x + [0, 2]) / 2.
qdf.graph (%x: !qdf.int<1x1x2x1, [0, 3]>) {
  %r = qnn.dequantize %x scales<[0.5]> bias<[[0.0], [1.0]]> : !qdf.real<1x1x2x1>
  %y = qnn.pool %r kind<"max"> window<kernel = [1, 2]> : !qdf.real<1x1x1x1>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %0 = qint.scale %x multipliers<[[[1]]]> drops<[0]> bias<[[0], [2]]> : !qdf.int<1x1x2x1, [0, 5]>
// CHECK-NEXT:            %1 = qint.pool %0 kind<"max"> window<kernel = [1, 2]> : !qdf.int<1x1x1x1, [0, 5]>
// CHECK-NEXT:            %y = qnn.dequantize %1 scales<[0.5]> : !qdf.real<1x1x1x1>
// CHECK-NEXT:            qdf.return %y

// -----

// Not a pool of an input that is not quantized.
qdf.graph (%x: !qdf.real<1x2x2x1>) {
  %y = qnn.pool %x kind<"max"> window<kernel = [2, 2]> : !qdf.real<1x1x1x1>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %y = qnn.pool %x kind<"max"> window<kernel = [2, 2]> : !qdf.real<1x1x1x1>
// CHECK-NEXT:   qdf.return %y

// -----

// MoveIntegers: before a layer, the integers are transposed, and the scales with them.
qdf.graph (%x: !qdf.int<1x2x1x3, [0, 3]>) {
  %r = qnn.dequantize %x scales<[[[[0.5]], [[0.25]]]]> : !qdf.real<1x2x1x3>
  %t = qdf.transpose %r order<[0, 2, 3, 1]> : !qdf.real<1x1x3x2>
  %y = qnn.pool %t kind<"max"> window<kernel = [1, 3]> : !qdf.real<1x1x1x2>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT:            %0 = qdf.transpose %x order<[0, 2, 3, 1]> : !qdf.int<1x1x3x2, [0, 3]>
// CHECK-NEXT:            %1 = qint.pool %0 kind<"max"> window<kernel = [1, 3]> : !qdf.int<1x1x1x2, [0, 3]>
// CHECK-NEXT{LITERAL}:   %y = qnn.dequantize %1 scales<[[[[[0.5, 0.25]]]]]> : !qdf.real<1x1x1x2>
// CHECK-NEXT:            qdf.return %y

// -----

// A concatenation is a sum of pads. Its parts keep their scales and biases, however unrelated.
qdf.graph inputs<["a", "b"]> (%a: !qdf.int<1, [0, 3]>, %b: !qdf.int<1, [0, 7]>) {
  %ra = qnn.dequantize %a scales<[0.5]> bias<1.0> : !qdf.real<1>
  %rb = qnn.dequantize %b scales<[0.123456789]> bias<2.0> : !qdf.real<1>
  %left = qdf.take %ra axis<0> indices<[0, -1]> : !qdf.real<2>
  %right = qdf.take %rb axis<0> indices<[-1, 0]> : !qdf.real<2>
  %both = qnn.add %left, %right : !qdf.real<2>
  %y = qnn.quantize %both : !qdf.int<2, [0, 2]>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT:            %0 = qdf.take %a axis<0> indices<[0, -1]> : !qdf.int<2, [0, 3]>
// CHECK-NEXT:            %1 = qdf.take %b axis<0> indices<[-1, 0]> : !qdf.int<2, [0, 7]>
// CHECK-NEXT{LITERAL}:   %2 = qint.scale %0, %1 multipliers<[[[1, 0]], [[0, 1]]]> drops<[0, 0]> : !qdf.int<2, [0, 7]>
// CHECK-NEXT{LITERAL}:   %y = qint.threshold %2 thresholds<[[[0, 1], [0, 0]]]> : !qdf.int<2, [0, 2]>
// CHECK-NEXT:            qdf.return %y

// -----

// Not on the way out, where the host moves the reals.
qdf.graph (%x: !qdf.int<2x3, [0, 3]>) {
  %r = qnn.dequantize %x scales<[0.5]> : !qdf.real<2x3>
  %y = qdf.transpose %r order<[1, 0]> : !qdf.real<3x2>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %r = qnn.dequantize %x scales<[0.5]> : !qdf.real<2x3>
// CHECK-NEXT:   %y = qdf.transpose %r order<[1, 0]> : !qdf.real<3x2>
// CHECK-NEXT:   qdf.return %y
