// RUN: qdf-opt %s --split-input-file -p qdf-partition | filecheck %s

// The host does the way in and the way out. A skip connection stays inside the partition.
qdf.graph (%x: !qdf.real<2>) {
  %q = qnn.quantize %x : !qdf.int<2, [0, 3]>
  %t = qint.threshold %q thresholds<[[[2]]]> : !qdf.int<2, [0, 1]>
  %s = qint.scale %q, %t multipliers<[[[1]], [[1]]]> drops<[0, 0]> : !qdf.int<2, [0, 4]>
  %y = qnn.dequantize %s scales<[0.5]> : !qdf.real<2>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT:            %q = qnn.quantize %x : !qdf.int<2, [0, 3]>
// CHECK-NEXT:            %s = qdf.device %q (%q_1: !qdf.int<2, [0, 3]>) {
// CHECK-NEXT{LITERAL}:     %t = qint.threshold %q_1 thresholds<[[[2]]]> : !qdf.int<2, [0, 1]>
// CHECK-NEXT{LITERAL}:     %s_1 = qint.scale %q_1, %t multipliers<[[[1]], [[1]]]> drops<[0, 0]> : !qdf.int<2, [0, 4]>
// CHECK-NEXT:              qdf.return %s_1
// CHECK-NEXT:            } : !qdf.int<2, [0, 4]>
// CHECK-NEXT:            %y = qnn.dequantize %s scales<[0.5]> : !qdf.real<2>
// CHECK-NEXT:            qdf.return %y

// -----

// A host op in a chain cuts it in two.
qdf.graph (%x: !qdf.int<2, [0, 3]>) {
  %a = qint.threshold %x thresholds<[[[2]]]> : !qdf.int<2, [0, 1]>
  %r = qnn.dequantize %a scales<[0.5]> : !qdf.real<2>
  %h = qnn.host %r op_type<"Softmax"> model<[0]> : !qdf.real<2>
  %q = qnn.quantize %h : !qdf.int<2, [0, 3]>
  %y = qint.threshold %q thresholds<[[[1]]]> : !qdf.int<2, [0, 1]>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT:            %a = qdf.device %x (%x_1: !qdf.int<2, [0, 3]>) {
// CHECK-NEXT{LITERAL}:     %a_1 = qint.threshold %x_1 thresholds<[[[2]]]> : !qdf.int<2, [0, 1]>
// CHECK-NEXT:              qdf.return %a_1
// CHECK-NEXT:            } : !qdf.int<2, [0, 1]>
// CHECK-NEXT:            %r = qnn.dequantize %a scales<[0.5]> : !qdf.real<2>
// CHECK-NEXT:            %h = qnn.host %r op_type<"Softmax"> model<[0]> : !qdf.real<2>
// CHECK-NEXT:            %q = qnn.quantize %h : !qdf.int<2, [0, 3]>
// CHECK-NEXT:            %y = qdf.device %q (%q_1: !qdf.int<2, [0, 3]>) {
// CHECK-NEXT{LITERAL}:     %y_1 = qint.threshold %q_1 thresholds<[[[1]]]> : !qdf.int<2, [0, 1]>
// CHECK-NEXT:              qdf.return %y_1
// CHECK-NEXT:            } : !qdf.int<2, [0, 1]>
// CHECK-NEXT:            qdf.return %y

// -----

// With a host op in one arm, the join gets a partition of its own, or the first would depend on itself. The other arm
// runs in the first, although it is written after the host op.
qdf.graph (%x: !qdf.int<2, [0, 3]>) {
  %stem = qint.threshold %x thresholds<[[[1, 3]]]> : !qdf.int<2, [0, 2]>
  %r = qnn.dequantize %stem scales<[0.5]> : !qdf.real<2>
  %h = qnn.host %r op_type<"Softmax"> model<[0]> : !qdf.real<2>
  %q = qnn.quantize %h : !qdf.int<2, [0, 3]>
  %arm = qint.threshold %stem thresholds<[[[2]]]> : !qdf.int<2, [0, 1]>
  %join = qint.scale %q, %arm multipliers<[[[1]], [[1]]]> drops<[0, 0]> : !qdf.int<2, [0, 4]>
  qdf.return %join
}
// CHECK:               qdf.graph
// CHECK-NEXT:            %stem, %arm = qdf.device %x (%x_1: !qdf.int<2, [0, 3]>) {
// CHECK-NEXT{LITERAL}:     %stem_1 = qint.threshold %x_1 thresholds<[[[1, 3]]]> : !qdf.int<2, [0, 2]>
// CHECK-NEXT{LITERAL}:     %arm_1 = qint.threshold %stem_1 thresholds<[[[2]]]> : !qdf.int<2, [0, 1]>
// CHECK-NEXT:              qdf.return %stem_1, %arm_1
// CHECK-NEXT:            } : !qdf.int<2, [0, 2]>, !qdf.int<2, [0, 1]>
// CHECK-NEXT:            %r = qnn.dequantize %stem scales<[0.5]> : !qdf.real<2>
// CHECK-NEXT:            %h = qnn.host %r op_type<"Softmax"> model<[0]> : !qdf.real<2>
// CHECK-NEXT:            %q = qnn.quantize %h : !qdf.int<2, [0, 3]>
// CHECK-NEXT:            %join = qdf.device %q, %arm (%q_1: !qdf.int<2, [0, 3]>, %arm_1: !qdf.int<2, [0, 1]>) {
// CHECK-NEXT{LITERAL}:     %join_1 = qint.scale %q_1, %arm_1 multipliers<[[[1]], [[1]]]> drops<[0, 0]> : !qdf.int<2, [0, 4]>
// CHECK-NEXT:              qdf.return %join_1
// CHECK-NEXT:            } : !qdf.int<2, [0, 4]>
// CHECK-NEXT:            qdf.return %join

// -----

// Reshapes and picks of channels join the device op that reads them. With no such reader, they stay on the host.
qdf.graph (%x: !qdf.int<2x3, [0, 3]>) {
  %two = qdf.take %x axis<1> indices<[2, 0]> : !qdf.int<2x2, [0, 3]>
  %flat = qdf.reshape %two : !qdf.int<4, [0, 3]>
  %t = qint.threshold %flat thresholds<[[[2]]]> : !qdf.int<4, [0, 1]>
  %y = qdf.reshape %t : !qdf.int<1x4, [0, 1]>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT:            %t = qdf.device %x (%x_1: !qdf.int<2x3, [0, 3]>) {
// CHECK-NEXT:              %two = qdf.take %x_1 axis<1> indices<[2, 0]> : !qdf.int<2x2, [0, 3]>
// CHECK-NEXT:              %flat = qdf.reshape %two : !qdf.int<4, [0, 3]>
// CHECK-NEXT{LITERAL}:     %t_1 = qint.threshold %flat thresholds<[[[2]]]> : !qdf.int<4, [0, 1]>
// CHECK-NEXT:              qdf.return %t_1
// CHECK-NEXT:            } : !qdf.int<4, [0, 1]>
// CHECK-NEXT:            %y = qdf.reshape %t : !qdf.int<1x4, [0, 1]>
// CHECK-NEXT:            qdf.return %y

// -----

// Transposes and reshapes of what the host sends stay there. Every later move joins its reader.
qdf.graph (%x: !qdf.int<2x3, [0, 3]>) {
  %t = qdf.transpose %x order<[1, 0]> : !qdf.int<3x2, [0, 3]>
  %in = qdf.reshape %t : !qdf.int<1x3x2, [0, 3]>
  %twice = qdf.broadcast %in : !qdf.int<2x3x2, [0, 3]>
  %rows = qdf.take %twice axis<1> indices<[2, 0]> : !qdf.int<2x2x2, [0, 3]>
  %turned = qdf.transpose %rows order<[1, 0, 2]> : !qdf.int<2x2x2, [0, 3]>
  %y = qint.threshold %turned thresholds<[[[2]]]> : !qdf.int<2x2x2, [0, 1]>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %t = qdf.transpose %x
// CHECK-NEXT:   %in = qdf.reshape %t
// CHECK-NEXT:   %y = qdf.device %in
// CHECK-NEXT:     %twice = qdf.broadcast
// CHECK-NEXT:     %rows = qdf.take %twice
// CHECK-NEXT:     %turned = qdf.transpose %rows
// CHECK-NEXT:     %y_1 = qint.threshold %turned
// CHECK-NEXT:     qdf.return %y_1

// -----

// A model with no integer op has no partition.
qdf.graph (%x: !qdf.real<2>) {
  %y = qnn.apply %x function<"tanh"> : !qdf.real<2>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %y = qnn.apply %x function<"tanh"> : !qdf.real<2>
// CHECK-NEXT:   qdf.return %y
