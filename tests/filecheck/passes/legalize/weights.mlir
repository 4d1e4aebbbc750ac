// RUN: qdf-opt %s --split-input-file -p qnn-legalize-weights | filecheck %s

// FactorOutScale: each output gets the greatest unit, which need not be one of its weights.
qdf.graph (%x: !qdf.real<1x1x1x2>) {
  %y = qnn.conv %x weights<[[[[0.5, -1.0]]], [[[0.75, 0.5]]]]> : !qdf.real<1x1x1x2>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %y = qnn.conv %x weights<[[[[1, -2]]], [[[3, 2]]]]> : !qdf.real<1x1x1x2>
// CHECK-NEXT:            %y_1 = qnn.affine %y scale<[0.5, 0.25]> : !qdf.real<1x1x1x2>
// CHECK-NEXT:            qdf.return %y_1

// -----

// Not weights that have no common unit.
qdf.graph (%x: !qdf.real<1x1x1x2>) {
  %y = qnn.conv %x weights<[[[[1.0, 3.141592653589793]]]]> : !qdf.real<1x1x1x1>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %y = qnn.conv %x weights<[[[[1.0, 3.141592653589793]]]]> : !qdf.real<1x1x1x1>
// CHECK-NEXT:            qdf.return %y

// -----

// Nor weights that are integers already.
qdf.graph (%x: !qdf.real<1x1x1x2>) {
  %y = qnn.conv %x weights<[[[[2, 4]]]]> : !qdf.real<1x1x1x1>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %y = qnn.conv %x weights<[[[[2, 4]]]]> : !qdf.real<1x1x1x1>
// CHECK-NEXT:            qdf.return %y

// -----

// RepeatChannels: two outputs for each input.
qdf.graph (%x: !qdf.real<1x1x1x2>) {
  %y = qnn.conv %x weights<[[[[1]]], [[[2]]], [[[3]]], [[[4]]]]> : !qdf.real<1x1x1x4>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT:            = qdf.take %x axis<3> indices<[0, 0, 1, 1]>
// CHECK-NEXT{LITERAL}:   weights<[[[[1]]], [[[2]]], [[[3]]], [[[4]]]]> : !qdf.real<1x1x1x4>
// CHECK-NEXT:            qdf.return

// -----

// Not groups of several inputs, nor a convolution that is depthwise already.
qdf.graph (%x: !qdf.real<1x1x1x4>) {
  %g = qnn.conv %x weights<[[[[1, 2]]], [[[3, 4]]]]> : !qdf.real<1x1x1x2>
  %y = qnn.conv %g weights<[[[[1]]], [[[2]]]]> : !qdf.real<1x1x1x2>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %g = qnn.conv %x
// CHECK-NEXT:   %y = qnn.conv %g
