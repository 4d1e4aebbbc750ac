// RUN: not qdf-opt %s -p qint-lower-to-streams 2>&1 | filecheck %s
// RUN: not qdf-opt %s -p qstream-fold 2>&1 | filecheck %s --check-prefix=FOLD

qdf.graph (%x: !qdf.int<2, [0, 3]>) {
  %y = qdf.device %x (%in: !qdf.int<2, [0, 3]>) {
    %r = qnn.dequantize %in scales<[0.5]> : !qdf.real<2> loc("/half")
    %q = qnn.quantize %r : !qdf.int<2, [0, 3]>
    qdf.return %q
  } : !qdf.int<2, [0, 3]>
  qdf.return %y
}
// CHECK: error: /half (qnn.dequantize) cannot run on the device

// FOLD:      error: /half is not lowered to streams
// FOLD-NEXT: help: run qint-lower-to-streams first
