// RUN: qdf-opt %s | qdf-opt | filecheck %s
// RUN: qdf-opt %s --print-op-generic | qdf-opt | filecheck %s

qdf.graph version<1> inputs<["image", "mask"]> outputs<["a", "b"]> output_types<["float16", "int64"]> (%x: !qdf.real<2x3>, %m: !qdf.int<4, [0, 3]>) {
// CHECK: qdf.graph version<1> inputs<["image", "mask"]> outputs<["a", "b"]> output_types<["float16", "int64"]> (%x: !qdf.real<2x3>, %m: !qdf.int<4, [0, 3]>) {
  %t = qdf.transpose %x order<[1, 0]> : !qdf.real<3x2>
  // CHECK-NEXT: %t = qdf.transpose %x order<[1, 0]> : !qdf.real<3x2>
  %flat = qdf.reshape %t : !qdf.real<6>
  // CHECK-NEXT: %flat = qdf.reshape %t : !qdf.real<6>
  %some = qdf.take %flat axis<0> indices<[5, -1, 0]> : !qdf.real<3>
  // CHECK-NEXT: %some = qdf.take %flat axis<0> indices<[5, -1, 0]> : !qdf.real<3>
  %row = qdf.reshape %some : !qdf.real<1x3>
  // CHECK-NEXT: %row = qdf.reshape %some : !qdf.real<1x3>
  %rows = qdf.broadcast %row : !qdf.real<4x3>
  // CHECK-NEXT: %rows = qdf.broadcast %row : !qdf.real<4x3>
  %d = qdf.device %m (%in: !qdf.int<4, [0, 3]>) {
  // CHECK-NEXT: %d = qdf.device %m (%in: !qdf.int<4, [0, 3]>) {
    %square = qdf.reshape %in : !qdf.int<2x2, [0, 3]>
    // CHECK-NEXT: %square = qdf.reshape %in : !qdf.int<2x2, [0, 3]>
    qdf.return %square
    // CHECK-NEXT: qdf.return %square
  } : !qdf.int<2x2, [0, 3]>
  // CHECK-NEXT: } : !qdf.int<2x2, [0, 3]>
  qdf.return %some, %d
  // CHECK-NEXT: qdf.return %some, %d
}

// Properties that have their default are not printed.
qdf.graph inputs<["x"]> outputs<["y"]> (%x: !qdf.real<1>) {
// CHECK: qdf.graph (%x: !qdf.real<1>) {
  qdf.return %x
  // CHECK-NEXT: qdf.return %x
}
