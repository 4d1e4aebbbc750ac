// RUN: qdf-opt %s --split-input-file -p qnn-streamline | filecheck %s

// ScaleForm: [2, 4]·(x/2 + 1) + 3 = [1, 2]·x + [5, 7].
qdf.graph (%x: !qdf.int<1x2, [0, 3]>) {
  %r = qnn.dequantize %x scales<[0.5]> bias<1.0> : !qdf.real<1x2>
  %y = qnn.affine %r scale<[2.0, 4.0]> bias<3.0> : !qdf.real<1x2>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %y = qnn.dequantize %x scales<[[[1.0, 2.0]]]> bias<[[5.0, 7.0]]> : !qdf.real<1x2>
// CHECK-NEXT:            qdf.return %y

// -----

// Not past a function.
qdf.graph (%x: !qdf.int<1x2, [0, 3]>) {
  %r = qnn.dequantize %x scales<[0.5]> : !qdf.real<1x2>
  %t = qnn.apply %r function<"tanh"> : !qdf.real<1x2>
  %y = qnn.affine %t scale<2.0> : !qdf.real<1x2>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %r = qnn.dequantize %x scales<[0.5]> : !qdf.real<1x2>
// CHECK-NEXT:   %t = qnn.apply %r function<"tanh"> : !qdf.real<1x2>
// CHECK-NEXT:   %y = qnn.affine %t scale<2.0> : !qdf.real<1x2>
// CHECK-NEXT:   qdf.return %y

// -----

// AddForms: (x/2 + 1) + (x/4 + 2) has one term, and needs no adder.
qdf.graph (%x: !qdf.int<1x2, [0, 3]>) {
  %a = qnn.dequantize %x scales<[0.5]> bias<1.0> : !qdf.real<1x2>
  %b = qnn.dequantize %x scales<[0.25]> bias<2.0> : !qdf.real<1x2>
  %y = qnn.add %a, %b : !qdf.real<1x2>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %y = qnn.dequantize %x scales<[0.75]> bias<3.0> : !qdf.real<1x2>
// CHECK-NEXT:   qdf.return %y

// -----

// A sum with two readers is added up once: the second sum reads it, and not its terms.
qdf.graph inputs<["a", "b", "c"]> outputs<["s", "t"]> output_types<["float32", "float32"]> (%a: !qdf.int<2, [0, 3]>, %b: !qdf.int<2, [0, 3]>, %c: !qdf.int<2, [0, 3]>) {
  %ra = qnn.dequantize %a scales<[0.5]> : !qdf.real<2>
  %rb = qnn.dequantize %b scales<[0.5]> : !qdf.real<2>
  %rc = qnn.dequantize %c scales<[0.5]> : !qdf.real<2>
  %s = qnn.add %ra, %rb : !qdf.real<2>
  %t = qnn.add %s, %rc : !qdf.real<2>
  qdf.return %s, %t
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %0 = qint.scale %a, %b multipliers<[[[1]], [[1]]]> drops<[0, 0]> : !qdf.int<2, [0, 6]>
// CHECK-NEXT:            %s = qnn.dequantize %0 scales<[0.5]> : !qdf.real<2>
// CHECK-NEXT{LITERAL}:   %1 = qint.scale %0, %c multipliers<[[[1]], [[1]]]> drops<[0, 0]> : !qdf.int<2, [0, 9]>
// CHECK-NEXT:            %t = qnn.dequantize %1 scales<[0.5]> : !qdf.real<2>
// CHECK-NEXT:            qdf.return %s, %t

// -----

// Not where one operand is not quantized.
qdf.graph inputs<["a", "b"]> (%a: !qdf.int<2, [0, 3]>, %b: !qdf.real<2>) {
  %r = qnn.dequantize %a scales<[0.5]> : !qdf.real<2>
  %y = qnn.add %r, %b : !qdf.real<2>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %r = qnn.dequantize %a scales<[0.5]> : !qdf.real<2>
// CHECK-NEXT:   %y = qnn.add %r, %b : !qdf.real<2>
// CHECK-NEXT:   qdf.return %y

// -----

// ClampForm: x/2 lies in [0, 1.5], so this clamp never binds.
qdf.graph (%x: !qdf.int<2, [0, 3]>) {
  %r = qnn.dequantize %x scales<[0.5]> : !qdf.real<2>
  %y = qnn.clamp %r lo<0.0> hi<1.5> : !qdf.real<2>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %r = qnn.dequantize %x scales<[0.5]> : !qdf.real<2>
// CHECK-NEXT:   qdf.return %r

// -----

// One that binds before a layer clamps the integers, to [0, 1] / 0.5.
qdf.graph (%x: !qdf.int<1x1x2x1, [-4, 3]>) {
  %r = qnn.dequantize %x scales<[0.5]> : !qdf.real<1x1x2x1>
  %c = qnn.clamp %r lo<0.0> hi<1.0> : !qdf.real<1x1x2x1>
  %y = qnn.pool %c kind<"sum"> window<kernel = [1, 2]> : !qdf.real<1x1x1x1>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %0 = qint.scale %x multipliers<[[[1]]]> drops<[0]> : !qdf.int<1x1x2x1, [0, 2]>
// CHECK-NEXT:            %1 = qint.pool %0 kind<"sum"> window<kernel = [1, 2]> : !qdf.int<1x1x1x1, [0, 4]>
// CHECK-NEXT:            %y = qnn.dequantize %1 scales<[0.5]> : !qdf.real<1x1x1x1>
// CHECK-NEXT:            qdf.return %y

// -----

// Not one that binds on the way out, which the host does.
qdf.graph (%x: !qdf.int<2, [0, 3]>) {
  %r = qnn.dequantize %x scales<[0.5]> : !qdf.real<2>
  %y = qnn.clamp %r lo<0.0> hi<1.25> : !qdf.real<2>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %r = qnn.dequantize %x scales<[0.5]> : !qdf.real<2>
// CHECK-NEXT:   %y = qnn.clamp %r lo<0.0> hi<1.25> : !qdf.real<2>
// CHECK-NEXT:   qdf.return %y

// -----

// SplitLeakyRelu: before a layer, it is (x + 3·relu(x)) / 4.
qdf.graph (%x: !qdf.int<1x1x2x1, [-4, 3]>) {
  %r = qnn.dequantize %x scales<[1.0]> : !qdf.real<1x1x2x1>
  %l = qnn.leaky_relu %r slope<0.25> : !qdf.real<1x1x2x1>
  %y = qnn.pool %l kind<"sum"> window<kernel = [1, 2]> : !qdf.real<1x1x1x1>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %0 = qint.scale %x multipliers<[[[1]]]> drops<[0]> : !qdf.int<1x1x2x1, [0, 3]>
// CHECK-NEXT{LITERAL}:   %1 = qint.scale %x, %0 multipliers<[[[1]], [[3]]]> drops<[0, 0]> : !qdf.int<1x1x2x1, [-4, 12]>
// CHECK-NEXT:            %2 = qint.pool %1 kind<"sum"> window<kernel = [1, 2]> : !qdf.int<1x1x1x1, [-8, 24]>
// CHECK-NEXT:            %y = qnn.dequantize %2 scales<[0.25]> : !qdf.real<1x1x1x1>
// CHECK-NEXT:            qdf.return %y

// -----

// Not before a quantizer, which absorbs it: -4 and -3 give -2, -2 and -1 give -1, and the rest themselves.
qdf.graph (%x: !qdf.int<2, [-4, 3]>) {
  %r = qnn.dequantize %x scales<[1.0]> : !qdf.real<2>
  %l = qnn.leaky_relu %r slope<0.5> : !qdf.real<2>
  %y = qnn.quantize %l rounding<"floor"> : !qdf.int<2, [-2, 3]>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %y = qint.threshold %x thresholds<[[[-2, 0, 1, 2, 3]]]> : !qdf.int<2, [-2, 3]>
// CHECK-NEXT:            qdf.return %y

// -----

// SumOnDevice: a/2 + b/4 + 1 = (2·a + b) / 4 + 1.
qdf.graph inputs<["a", "b"]> (%a: !qdf.int<2, [0, 3]>, %b: !qdf.int<2, [0, 3]>) {
  %y = qnn.dequantize %a, %b scales<[0.5, 0.25]> bias<1.0> : !qdf.real<2>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %0 = qint.scale %a, %b multipliers<[[[2]], [[1]]]> drops<[0, 0]> : !qdf.int<2, [0, 9]>
// CHECK-NEXT:            %y = qnn.dequantize %0 scales<[0.25]> bias<1.0> : !qdf.real<2>
// CHECK-NEXT:            qdf.return %y

// -----

// Not a single term.
qdf.graph (%x: !qdf.int<2, [0, 3]>) {
  %y = qnn.dequantize %x scales<[[0.5, -0.25]]> bias<1.0> : !qdf.real<2>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %y = qnn.dequantize %x scales<[[0.5, -0.25]]> bias<1.0> : !qdf.real<2>
// CHECK-NEXT:            qdf.return %y

// -----

// A quantizer absorbs a leaky ReLU with a negative slope too. Here it is |x|, which stays on the integers.
qdf.graph (%x: !qdf.int<2, [-3, 3]>) {
  %r = qnn.dequantize %x scales<[1.0]> : !qdf.real<2>
  %l = qnn.leaky_relu %r slope<-1.0> : !qdf.real<2>
  %y = qnn.quantize %l : !qdf.int<2, [0, 3]>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NOT:    qnn.
// CHECK:        qdf.return
