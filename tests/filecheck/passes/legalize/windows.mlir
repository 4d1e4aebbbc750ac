// RUN: qdf-opt %s --split-input-file -p qnn-simplify-windows | filecheck %s

// TakeIsWindow: every other row is a stride.
qdf.graph (%x: !qdf.real<1x4x4x1>) {
  %y = qdf.take %x axis<1> indices<[0, 2]> : !qdf.real<1x2x4x1>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %y = qnn.pool %x kind<"sum"> window<strides = [2, 1]> : !qdf.real<1x2x4x1>
// CHECK-NEXT:   qdf.return %y

// -----

// Zeros are padding, and a dropped column is negative padding.
qdf.graph (%x: !qdf.real<1x4x4x1>) {
  %y = qdf.take %x axis<2> indices<[-1, -1, 0, 1, 2]> : !qdf.real<1x4x5x1>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %y = qnn.pool %x kind<"sum"> window<before = [0, 2], after = [0, -1]> : !qdf.real<1x4x5x1>
// CHECK-NEXT:   qdf.return %y

// -----

// A take of everything goes.
qdf.graph (%x: !qdf.real<1x3>) {
  %y = qdf.take %x axis<1> indices<[0, 1, 2]> : !qdf.real<1x3>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   qdf.return %x

// -----

// Not unevenly spaced rows, and not channels.
qdf.graph (%x: !qdf.real<1x4x4x4>) {
  %rows = qdf.take %x axis<1> indices<[0, 1, 3]> : !qdf.real<1x3x4x4>
  %y = qdf.take %rows axis<3> indices<[0, 2]> : !qdf.real<1x3x4x2>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %rows = qdf.take %x axis<1> indices<[0, 1, 3]> : !qdf.real<1x3x4x4>
// CHECK-NEXT:   %y = qdf.take %rows axis<3> indices<[0, 2]> : !qdf.real<1x3x4x2>
// CHECK-NEXT:   qdf.return %y

// -----

// MergeWindows: a convolution takes over the pad before it.
qdf.graph (%x: !qdf.real<1x1x4x1>) {
  %padded = qnn.pool %x kind<"sum"> window<before = [0, 1], after = [0, 1]> : !qdf.real<1x1x6x1>
  %y = qnn.conv %padded weights<[[[[1], [2], [3]]]]> window<kernel = [1, 3]> : !qdf.real<1x1x4x1>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %y = qnn.conv %x weights<[[[[1], [2], [3]]]]> window<kernel = [1, 3], before = [0, 1], after = [0, 1]> : !qdf.real<1x1x4x1>
// CHECK-NEXT:            qdf.return %y

// -----

// Neighbours among every other column are two columns apart, and move by two.
qdf.graph (%x: !qdf.real<1x1x8x1>) {
  %even = qnn.pool %x kind<"sum"> window<strides = [1, 2]> : !qdf.real<1x1x4x1>
  %y = qnn.pool %even kind<"max"> window<kernel = [1, 2]> : !qdf.real<1x1x3x1>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %y = qnn.pool %x kind<"max"> window<kernel = [1, 2], strides = [1, 2], dilations = [1, 2]> : !qdf.real<1x1x3x1>
// CHECK-NEXT:   qdf.return %y

// -----

// Not a maximum over a pad: it sees the zeros, but would ignore padding of its own.
qdf.graph (%x: !qdf.real<1x1x4x1>) {
  %padded = qnn.pool %x kind<"sum"> window<before = [0, 1]> : !qdf.real<1x1x5x1>
  %y = qnn.pool %padded kind<"max"> window<kernel = [1, 2]> : !qdf.real<1x1x4x1>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %padded = qnn.pool %x kind<"sum"> window<before = [0, 1]> : !qdf.real<1x1x5x1>
// CHECK-NEXT:   %y = qnn.pool %padded kind<"max"> window<kernel = [1, 2]> : !qdf.real<1x1x4x1>
// CHECK-NEXT:   qdf.return %y

// -----

// Nor padding over a crop: the merged window would read the cropped column instead of a zero.
qdf.graph (%x: !qdf.real<1x1x4x1>) {
  %cropped = qnn.pool %x kind<"sum"> window<before = [0, -1]> : !qdf.real<1x1x3x1>
  %y = qnn.pool %cropped kind<"sum"> window<kernel = [1, 2], before = [0, 1]> : !qdf.real<1x1x3x1>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %cropped = qnn.pool %x kind<"sum"> window<before = [0, -1]> : !qdf.real<1x1x3x1>
// CHECK-NEXT:   %y = qnn.pool %cropped kind<"sum"> window<kernel = [1, 2], before = [0, 1]> : !qdf.real<1x1x3x1>
// CHECK-NEXT:   qdf.return %y

// -----

// DropPaddingTaps: on an image of one row, only the middle row of the kernel sees anything.
qdf.graph (%x: !qdf.real<1x1x4x1>) {
  %y = qnn.conv %x weights<[[[[1]], [[2]], [[3]]]]> window<kernel = [3, 1], before = [1, 0], after = [1, 0]> : !qdf.real<1x1x4x1>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %y = qnn.conv %x weights<[[[[2]]]]> : !qdf.real<1x1x4x1>
// CHECK-NEXT:            qdf.return %y

// -----

// A pool that is left with one tap goes.
qdf.graph (%x: !qdf.real<1x1x1x2>) {
  %y = qnn.pool %x kind<"max"> window<kernel = [3, 3], before = [1, 1], after = [1, 1]> : !qdf.real<1x1x1x2>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   qdf.return %x

// -----

// Not on two rows, where every tap sees the image once.
qdf.graph (%x: !qdf.real<1x2x4x1>) {
  %y = qnn.conv %x weights<[[[[1]], [[2]], [[3]]]]> window<kernel = [3, 1], before = [1, 0], after = [1, 0]> : !qdf.real<1x2x4x1>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %y = qnn.conv %x weights<[[[[1]], [[2]], [[3]]]]> window<kernel = [3, 1], before = [1, 0], after = [1, 0]> : !qdf.real<1x2x4x1>
// CHECK-NEXT:            qdf.return %y

// -----

// MaxPoolBeforeFunction: the pool rises through a positive scale and a ReLU.
qdf.graph (%x: !qdf.real<1x2x2x2>) {
  %a = qnn.affine %x scale<[2.0, 3.0]> : !qdf.real<1x2x2x2>
  %relu = qnn.clamp %a lo<0.0> : !qdf.real<1x2x2x2>
  %y = qnn.pool %relu kind<"max"> window<kernel = [2, 2]> : !qdf.real<1x1x1x2>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %0 = qnn.pool %x kind<"max"> window<kernel = [2, 2]> : !qdf.real<1x1x1x2>
// CHECK-NEXT:   %1 = qnn.affine %0 scale<[2.0, 3.0]> : !qdf.real<1x1x1x2>
// CHECK-NEXT:   %y = qnn.clamp %1 lo<0.0> : !qdf.real<1x1x1x2>
// CHECK-NEXT:   qdf.return %y

// -----

// Not through a function that falls in some channel.
qdf.graph (%x: !qdf.real<1x2x2x2>) {
  %a = qnn.affine %x scale<[2.0, -3.0]> : !qdf.real<1x2x2x2>
  %y = qnn.pool %a kind<"max"> window<kernel = [2, 2]> : !qdf.real<1x1x1x2>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %a = qnn.affine %x scale<[2.0, -3.0]> : !qdf.real<1x2x2x2>
// CHECK-NEXT:   %y = qnn.pool %a kind<"max"> window<kernel = [2, 2]> : !qdf.real<1x1x1x2>
// CHECK-NEXT:   qdf.return %y

// -----

// Nor through one that differs between pixels.
qdf.graph (%x: !qdf.real<1x2x2x2>) {
  %a = qnn.affine %x bias<[[2.0], [3.0]]> : !qdf.real<1x2x2x2>
  %y = qnn.pool %a kind<"max"> window<kernel = [2, 2]> : !qdf.real<1x1x1x2>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT{LITERAL}:   %a = qnn.affine %x bias<[[2.0], [3.0]]> : !qdf.real<1x2x2x2>
// CHECK-NEXT:            %y = qnn.pool %a kind<"max"> window<kernel = [2, 2]> : !qdf.real<1x1x1x2>
// CHECK-NEXT:            qdf.return %y

// -----

// Nor through one that has another reader.
qdf.graph outputs<["y", "relu"]> output_types<["float32", "float32"]> (%x: !qdf.real<1x2x2x2>) {
  %relu = qnn.clamp %x lo<0.0> : !qdf.real<1x2x2x2>
  %y = qnn.pool %relu kind<"max"> window<kernel = [2, 2]> : !qdf.real<1x1x1x2>
  qdf.return %y, %relu
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %relu = qnn.clamp %x lo<0.0> : !qdf.real<1x2x2x2>
// CHECK-NEXT:   %y = qnn.pool %relu kind<"max"> window<kernel = [2, 2]> : !qdf.real<1x1x1x2>
// CHECK-NEXT:   qdf.return %y, %relu

// -----

// A sum does not rise at all.
qdf.graph (%x: !qdf.real<1x2x2x2>) {
  %relu = qnn.clamp %x lo<0.0> : !qdf.real<1x2x2x2>
  %y = qnn.pool %relu kind<"sum"> window<kernel = [2, 2]> : !qdf.real<1x1x1x2>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %relu = qnn.clamp %x lo<0.0> : !qdf.real<1x2x2x2>
// CHECK-NEXT:   %y = qnn.pool %relu kind<"sum"> window<kernel = [2, 2]> : !qdf.real<1x1x1x2>
// CHECK-NEXT:   qdf.return %y
