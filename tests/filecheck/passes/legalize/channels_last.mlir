// RUN: qdf-opt %s --split-input-file -p qnn-channels-last | filecheck %s

// SinkThroughElementwise: a transpose that follows a layer sinks, and the constant moves to the last axis.
qdf.graph (%x: !qdf.real<1x4x5x2>) {
  %p = qnn.pool %x kind<"max"> window<kernel = [2, 2]> : !qdf.real<1x3x4x2>
  %t = qdf.transpose %p order<[0, 3, 1, 2]> : !qdf.real<1x2x3x4>
  %y = qnn.affine %t scale<[[[2.0]], [[3.0]]]> : !qdf.real<1x2x3x4>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT:            %p = qnn.pool %x kind<"max"> window<kernel = [2, 2]> : !qdf.real<1x3x4x2>
// CHECK-NEXT{LITERAL}:   %0 = qnn.affine %p scale<[[[[2.0, 3.0]]]]> : !qdf.real<1x3x4x2>
// CHECK-NEXT:            %y = qdf.transpose %0 order<[0, 3, 1, 2]> : !qdf.real<1x2x3x4>
// CHECK-NEXT:            qdf.return %y

// -----

// A skip connection from the input gets the inverse transpose.
qdf.graph (%x: !qdf.real<1x2x3x4>) {
  %last = qdf.transpose %x order<[0, 2, 3, 1]> : !qdf.real<1x3x4x2>
  %c = qnn.conv %last weights<[[[[2]]], [[[3]]]]> : !qdf.real<1x3x4x2>
  %first = qdf.transpose %c order<[0, 3, 1, 2]> : !qdf.real<1x2x3x4>
  %y = qnn.add %first, %x : !qdf.real<1x2x3x4>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT:            %last = qdf.transpose %x order<[0, 2, 3, 1]> : !qdf.real<1x3x4x2>
// CHECK-NEXT{LITERAL}:   %c = qnn.conv %last weights<[[[[2]]], [[[3]]]]> : !qdf.real<1x3x4x2>
// CHECK-NEXT:            %0 = qnn.add %c, %last : !qdf.real<1x3x4x2>
// CHECK-NEXT:            %y = qdf.transpose %0 order<[0, 3, 1, 2]> : !qdf.real<1x2x3x4>
// CHECK-NEXT:            qdf.return %y

// -----

// Not where the operands arrive in different layouts.
qdf.graph (%x: !qdf.real<1x3x3x2>) {
  %p = qnn.pool %x kind<"max"> window<kernel = [2, 2]> : !qdf.real<1x2x2x2>
  %a = qdf.transpose %p order<[0, 3, 1, 2]> : !qdf.real<1x2x2x2>
  %b = qdf.transpose %p order<[0, 2, 1, 3]> : !qdf.real<1x2x2x2>
  %y = qnn.add %a, %b : !qdf.real<1x2x2x2>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %p = qnn.pool %x kind<"max"> window<kernel = [2, 2]> : !qdf.real<1x2x2x2>
// CHECK-NEXT:   %a = qdf.transpose %p order<[0, 3, 1, 2]> : !qdf.real<1x2x2x2>
// CHECK-NEXT:   %b = qdf.transpose %p order<[0, 2, 1, 3]> : !qdf.real<1x2x2x2>
// CHECK-NEXT:   %y = qnn.add %a, %b : !qdf.real<1x2x2x2>
// CHECK-NEXT:   qdf.return %y

// -----

// SinkThroughTake: axis 1 of channels first is axis 3 of channels last.
qdf.graph (%x: !qdf.real<1x4x5x2>) {
  %p = qnn.pool %x kind<"max"> window<kernel = [2, 2]> : !qdf.real<1x3x4x2>
  %t = qdf.transpose %p order<[0, 3, 1, 2]> : !qdf.real<1x2x3x4>
  %y = qdf.take %t axis<1> indices<[1, 0, -1]> : !qdf.real<1x3x3x4>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %p = qnn.pool %x kind<"max"> window<kernel = [2, 2]> : !qdf.real<1x3x4x2>
// CHECK-NEXT:   %0 = qdf.take %p axis<3> indices<[1, 0, -1]> : !qdf.real<1x3x4x3>
// CHECK-NEXT:   %y = qdf.transpose %0 order<[0, 3, 1, 2]> : !qdf.real<1x3x3x4>
// CHECK-NEXT:   qdf.return %y

// -----

// Not along an axis that the reshape made out of several.
qdf.graph (%x: !qdf.real<1x4x5x2>) {
  %p = qnn.pool %x kind<"max"> window<kernel = [2, 2]> : !qdf.real<1x3x4x2>
  %flat = qdf.reshape %p : !qdf.real<1x24>
  %y = qdf.take %flat axis<1> indices<[0, 5]> : !qdf.real<1x2>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %p = qnn.pool %x kind<"max"> window<kernel = [2, 2]> : !qdf.real<1x3x4x2>
// CHECK-NEXT:   %flat = qdf.reshape %p : !qdf.real<1x24>
// CHECK-NEXT:   %y = qdf.take %flat axis<1> indices<[0, 5]> : !qdf.real<1x2>
// CHECK-NEXT:   qdf.return %y

// -----

// RiseTowardInputs: with no layer above it, a transpose rises through functions and takes.
qdf.graph (%x: !qdf.real<1x3x4x5>) {
  %two = qdf.take %x axis<1> indices<[2, 0]> : !qdf.real<1x2x4x5>
  %a = qnn.affine %two bias<[[[2.0]], [[3.0]]]> : !qdf.real<1x2x4x5>
  %y = qdf.transpose %a order<[0, 2, 3, 1]> : !qdf.real<1x4x5x2>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT:            %0 = qdf.transpose %x order<[0, 2, 3, 1]> : !qdf.real<1x4x5x3>
// CHECK-NEXT:            %1 = qdf.take %0 axis<3> indices<[2, 0]> : !qdf.real<1x4x5x2>
// CHECK-NEXT{LITERAL}:   %y = qnn.affine %1 bias<[[[[2.0, 3.0]]]]> : !qdf.real<1x4x5x2>
// CHECK-NEXT:            qdf.return %y

// -----

// Not below a layer, from where it would sink again.
qdf.graph (%x: !qdf.real<1x4x5x2>) {
  %p = qnn.pool %x kind<"max"> window<kernel = [2, 2]> : !qdf.real<1x3x4x2>
  %a = qnn.apply %p function<"tanh"> : !qdf.real<1x3x4x2>
  %y = qdf.transpose %a order<[0, 3, 1, 2]> : !qdf.real<1x2x3x4>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %p = qnn.pool %x kind<"max"> window<kernel = [2, 2]> : !qdf.real<1x3x4x2>
// CHECK-NEXT:   %a = qnn.apply %p function<"tanh"> : !qdf.real<1x3x4x2>
// CHECK-NEXT:   %y = qdf.transpose %a order<[0, 3, 1, 2]> : !qdf.real<1x2x3x4>
// CHECK-NEXT:   qdf.return %y

// -----

// Nor through a take whose axis the reshape splits.
qdf.graph (%x: !qdf.real<1x6>) {
  %four = qdf.take %x axis<1> indices<[0, 1, 4, 5]> : !qdf.real<1x4>
  %y = qdf.reshape %four : !qdf.real<1x2x2>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %four = qdf.take %x axis<1> indices<[0, 1, 4, 5]> : !qdf.real<1x4>
// CHECK-NEXT:   %y = qdf.reshape %four : !qdf.real<1x2x2>
// CHECK-NEXT:   qdf.return %y

// -----

// CancelLayouts: a transpose and its inverse are nothing.
qdf.graph (%x: !qdf.real<2x3x4>) {
  %t = qdf.transpose %x order<[2, 0, 1]> : !qdf.real<4x2x3>
  %y = qdf.transpose %t order<[1, 2, 0]> : !qdf.real<2x3x4>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   qdf.return %x

// -----

// A run that keeps the order, but not the shape, is one reshape.
qdf.graph (%x: !qdf.real<2x3x4>) {
  %t = qdf.transpose %x order<[2, 0, 1]> : !qdf.real<4x2x3>
  %flat = qdf.reshape %t : !qdf.real<4x6>
  %y = qdf.transpose %flat order<[1, 0]> : !qdf.real<6x4>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %y = qdf.reshape %x : !qdf.real<6x4>
// CHECK-NEXT:   qdf.return %y

// -----

// Not a run that keeps the shape, but not the order.
qdf.graph (%x: !qdf.real<2x3>) {
  %t = qdf.transpose %x order<[1, 0]> : !qdf.real<3x2>
  %y = qdf.reshape %t : !qdf.real<2x3>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %t = qdf.transpose %x order<[1, 0]> : !qdf.real<3x2>
// CHECK-NEXT:   %y = qdf.reshape %t : !qdf.real<2x3>
// CHECK-NEXT:   qdf.return %y

// -----

// AbsorbIntoWeights: flattening channels first reads places 0, 3, 1, 4, 2, 5, so the weights go to those places.
qdf.graph (%x: !qdf.real<1x2x2x3>) {
  %p = qnn.pool %x kind<"max"> window<kernel = [2, 1]> : !qdf.real<1x1x2x3>
  %t = qdf.transpose %p order<[0, 3, 1, 2]> : !qdf.real<1x3x1x2>
  %flat = qdf.reshape %t : !qdf.real<1x1x1x6>
  %y = qnn.conv %flat weights<[[[[1, 2, 3, 4, 5, 6]]]]> : !qdf.real<1x1x1x1>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT:            %p = qnn.pool %x kind<"max"> window<kernel = [2, 1]> : !qdf.real<1x1x2x3>
// CHECK-NEXT:            %0 = qdf.reshape %p : !qdf.real<1x1x1x6>
// CHECK-NEXT{LITERAL}:   %y = qnn.conv %0 weights<[[[[1, 3, 5, 2, 4, 6]]]]> : !qdf.real<1x1x1x1>
// CHECK-NEXT:            qdf.return %y

// -----

// Not a reordering that moves elements from one pixel to another.
qdf.graph (%x: !qdf.real<1x2x2x3>) {
  %p = qnn.pool %x kind<"max"> window<kernel = [2, 1]> : !qdf.real<1x1x2x3>
  %t = qdf.transpose %p order<[0, 1, 3, 2]> : !qdf.real<1x1x3x2>
  %y = qnn.conv %t weights<[[[[1, 2]]]]> : !qdf.real<1x1x3x1>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT:            %p = qnn.pool %x kind<"max"> window<kernel = [2, 1]> : !qdf.real<1x1x2x3>
// CHECK-NEXT:            %t = qdf.transpose %p order<[0, 1, 3, 2]> : !qdf.real<1x1x3x2>
// CHECK-NEXT{LITERAL}:   %y = qnn.conv %t weights<[[[[1, 2]]]]> : !qdf.real<1x1x3x1>
// CHECK-NEXT:            qdf.return %y

// -----

// TransposeInOrderIsReshape: only axes of size 1 move.
qdf.graph (%x: !qdf.real<1x3x1x1>) {
  %y = qdf.transpose %x order<[0, 2, 3, 1]> : !qdf.real<1x1x1x3>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %y = qdf.reshape %x : !qdf.real<1x1x1x3>
// CHECK-NEXT:   qdf.return %y

// -----

// Not where two longer axes change places.
qdf.graph (%x: !qdf.real<1x3x1x2>) {
  %y = qdf.transpose %x order<[0, 2, 3, 1]> : !qdf.real<1x1x2x3>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %y = qdf.transpose %x order<[0, 2, 3, 1]> : !qdf.real<1x1x2x3>
// CHECK-NEXT:   qdf.return %y

// -----

// RiseThroughBroadcast: a gate in channels first meets a map in channels last, and nothing large is transposed.
qdf.graph inputs<["x", "g"]> (%x: !qdf.real<1x3x4x2>, %g: !qdf.real<1x2x1x1>) {
  %p = qnn.pool %x kind<"max"> : !qdf.real<1x3x4x2>
  %t = qdf.transpose %p order<[0, 3, 1, 2]> : !qdf.real<1x2x3x4>
  %b = qdf.broadcast %g : !qdf.real<1x2x3x4>
  %m = qnn.mul %t, %b : !qdf.real<1x2x3x4>
  %y = qdf.transpose %m order<[0, 2, 3, 1]> : !qdf.real<1x3x4x2>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   qnn.pool
// CHECK-NEXT:   qdf.reshape %g : !qdf.real<1x1x1x2>
// CHECK-NEXT:   qdf.broadcast {{.*}} : !qdf.real<1x3x4x2>
// CHECK-NEXT:   qnn.mul
// CHECK-NEXT:   qdf.return

// -----

// ShuffleIsTake: a channel shuffle moves no pixels.
qdf.graph (%x: !qdf.real<1x2x1x6>) {
  %p = qnn.pool %x kind<"max"> : !qdf.real<1x2x1x6>
  %g = qdf.reshape %p : !qdf.real<2x2x3>
  %t = qdf.transpose %g order<[0, 2, 1]> : !qdf.real<2x3x2>
  %y = qdf.reshape %t : !qdf.real<1x2x1x6>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   qnn.pool
// CHECK-NEXT:   qdf.take %p axis<3> indices<[0, 3, 1, 4, 2, 5]>
// CHECK-NEXT:   qdf.return

// -----

// NormalizeGroupsInPlace: PyTorch's group norm needs no transposes.
qdf.graph (%x: !qdf.real<1x3x1x4>) {
  %p = qnn.pool %x kind<"max"> : !qdf.real<1x3x1x4>
  %t = qdf.transpose %p order<[0, 3, 1, 2]> : !qdf.real<1x4x3x1>
  %g = qdf.reshape %t : !qdf.real<1x2x6>
  %n = qnn.normalize %g epsilon<0.5> : !qdf.real<1x2x6>
  %b = qdf.reshape %n : !qdf.real<1x4x3x1>
  %y = qdf.transpose %b order<[0, 2, 3, 1]> : !qdf.real<1x3x1x4>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   qnn.pool
// CHECK-NEXT:   qnn.normalize %p epsilon<0.5> groups<2> : !qdf.real<1x3x1x4>
// CHECK-NEXT:   qdf.return

// -----

// Not rows that mix the groups.
qdf.graph (%x: !qdf.real<1x3x1x4>) {
  %p = qnn.pool %x kind<"max"> : !qdf.real<1x3x1x4>
  %g = qdf.reshape %p : !qdf.real<1x2x6>
  %y = qnn.normalize %g epsilon<0.5> : !qdf.real<1x2x6>
  qdf.return %y
}
// CHECK: qdf.graph
// CHECK:   %y = qnn.normalize %g epsilon<0.5> : !qdf.real<1x2x6>

// -----

// SimplestReordering: depth-to-space by 2 rows, with the row inside the channel. The channels are sorted by row first.
qdf.graph (%x: !qdf.real<1x1x3x4>) {
  %p = qnn.pool %x kind<"max"> : !qdf.real<1x1x3x4>
  %g = qdf.reshape %p : !qdf.real<3x2x2>
  %t = qdf.transpose %g order<[2, 0, 1]> : !qdf.real<2x3x2>
  %y = qdf.reshape %t : !qdf.real<1x2x3x2>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   qnn.pool
// CHECK-NEXT:   qdf.take %p axis<3> indices<[0, 2, 1, 3]>
// CHECK-NEXT:   qdf.reshape {{.*}} : !qdf.real<3x2x2>
// CHECK-NEXT:   qdf.transpose {{.*}} order<[1, 0, 2]>
