// RUN: qdf-opt %s --split-input-file -p qnn-streamline | filecheck %s

// AbsorbForm: x/4 ties at 2, 6 and 10, and only the tie at 6 rounds up to an even step.
qdf.graph (%x: !qdf.int<2, [0, 15]>) {
  %r = qnn.dequantize %x scales<[0.25]> : !qdf.real<2>
  %y = qnn.quantize %r : !qdf.int<2, [0, 3]>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %y = qint.threshold %x thresholds<[[[3, 6, 11]]]> : !qdf.int<2, [0, 3]>
// CHECK-NEXT:            qdf.return %y

// -----

// The second channel, ⌊3 - x/4⌋, falls at 1, 5 and 9.
qdf.graph (%x: !qdf.int<2, [0, 15]>) {
  %r = qnn.dequantize %x scales<[[0.25, -0.25]]> bias<[0.0, 3.0]> : !qdf.real<2>
  %y = qnn.quantize %r rounding<"floor"> : !qdf.int<2, [0, 3]>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %y = qint.threshold %x thresholds<[[[4, 8, 12], [1, 5, 9]]]> falling<[[0, 1]]> : !qdf.int<2, [0, 3]>
// CHECK-NEXT:            qdf.return %y

// -----

// Monotone functions are absorbed. 2·tanh(x/4) passes ±0.5 at ±1.02, and ±1.5 at ±3.89; no other step is reached.
qdf.graph (%x: !qdf.int<2, [-8, 7]>) {
  %r = qnn.dequantize %x scales<[0.25]> : !qdf.real<2>
  %t = qnn.apply %r function<"tanh"> : !qdf.real<2>
  %a = qnn.affine %t scale<2.0> : !qdf.real<2>
  %y = qnn.quantize %a : !qdf.int<2, [-128, 127]>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %y = qint.threshold %x thresholds<[[[-3, -1, 2, 4]]]> : !qdf.int<2, [-2, 2]>
// CHECK-NEXT:            qdf.return %y

// -----

// A count's thresholds are divided by the scale and rounded up.
qdf.graph (%x: !qdf.int<2, [0, 15]>) {
  %r = qnn.dequantize %x scales<[0.25]> : !qdf.real<2>
  %y = qnn.count %r thresholds<[0.6, 1.0]> : !qdf.int<2, [0, 2]>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %y = qint.threshold %x thresholds<[[[3, 4]]]> : !qdf.int<2, [0, 2]>
// CHECK-NEXT:            qdf.return %y

// -----

// A quantizer that gives the same integers back goes.
qdf.graph (%x: !qdf.int<2, [0, 3]>) {
  %r = qnn.dequantize %x scales<[1.0]> bias<0.25> : !qdf.real<2>
  %y = qnn.quantize %r : !qdf.int<2, [0, 3]>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   qdf.return %x

// -----

// A skip connection on related scales is added exactly: ⌊a/2 + b/4⌋ = ⌊(2·a + b) / 4⌋.
qdf.graph inputs<["a", "b"]> (%a: !qdf.int<2, [0, 3]>, %b: !qdf.int<2, [0, 3]>) {
  %r = qnn.dequantize %a, %b scales<[0.5, 0.25]> : !qdf.real<2>
  %y = qnn.quantize %r rounding<"floor"> : !qdf.int<2, [0, 3]>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %0 = qint.scale %a, %b multipliers<[[[2]], [[1]]]> drops<[0, 0]> : !qdf.int<2, [0, 9]>
// CHECK-NEXT{LITERAL}:   %y = qint.threshold %0 thresholds<[[[4, 8]]]> : !qdf.int<2, [0, 2]>
// CHECK-NEXT:            qdf.return %y

// -----

// 1/2 and 1/2 + 2⁻¹⁴ are too many units apart to be related. They, and the half that rounds, are taken times 2²³:
// 21 bits of accuracy, and 2 for the errors of two terms. The ReLU becomes the end of the range.
qdf.graph inputs<["a", "b"]> (%a: !qdf.int<2, [-4, 3]>, %b: !qdf.int<2, [-4, 3]>) {
  %r = qnn.dequantize %a, %b scales<[0.5, 0.50006103515625]> : !qdf.real<2>
  %relu = qnn.clamp %r lo<0.0> : !qdf.real<2>
  %y = qnn.quantize %relu : !qdf.int<2, [-4, 3]>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %y = qint.scale %a, %b multipliers<[[[4194304]], [[4194816]]]> drops<[0, 0]> bias<[[4194304]]> shift<23> ties_to_even<1> : !qdf.int<2, [0, 3]>
// CHECK-NEXT:            qdf.return %y

// -----

// 2²⁴ steps are too many to list: x/2 + 1/2 is taken times 2²⁹, and then rounded.
qdf.graph (%x: !qdf.int<2, [0, 33554432]>) {
  %r = qnn.dequantize %x scales<[0.5]> : !qdf.real<2>
  %y = qnn.quantize %r : !qdf.int<2, [0, 16777216]>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %0 = qint.scale %x multipliers<[[[268435456]]]> drops<[0]> bias<[[268435456]]> :
// CHECK-NEXT{LITERAL}:   %y = qint.scale %0 multipliers<[[[1]]]> drops<[0]> shift<29> ties_to_even<1> : !qdf.int<2, [0, 16777216]>
// CHECK-NEXT:            qdf.return %y

// -----

// Not the first quantizer, which has no integers before it.
qdf.graph (%x: !qdf.real<2>) {
  %a = qnn.affine %x scale<4.0> : !qdf.real<2>
  %y = qnn.quantize %a : !qdf.int<2, [0, 3]>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %a = qnn.affine %x scale<4.0> : !qdf.real<2>
// CHECK-NEXT:   %y = qnn.quantize %a : !qdf.int<2, [0, 3]>
// CHECK-NEXT:   qdf.return %y
