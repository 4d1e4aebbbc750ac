// RUN: not qdf-opt %s -p qint-lower-to-streams 2>&1 | filecheck %s
// RUN: not qdf-opt %s -p qstream-fold 2>&1 | filecheck %s --check-prefix=FOLD

qdf.graph (%x: !qdf.int<2x3, [0, 3]>) {
  %y = qdf.device %x (%in: !qdf.int<2x3, [0, 3]>) {
    %t = qdf.transpose %in order<[1, 0]> : !qdf.int<3x2, [0, 3]> loc("/shuffle")
    qdf.return %t
  } : !qdf.int<3x2, [0, 3]>
  qdf.return %y
}
// CHECK: error: /shuffle (qdf.transpose) cannot run on the device

// FOLD:      error: /shuffle is not lowered to streams
// FOLD-NEXT: help: run qint-lower-to-streams first
