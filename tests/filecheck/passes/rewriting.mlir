// RUN: qdf-opt %s -p qnn-legalize-weights,qnn-streamline,qdf-partition,qint-lower-to-streams --print-debuginfo | filecheck %s

// What a rewrite inserts keeps the name of the layer that it rewrote.
qdf.graph (%x: !qdf.int<1x1x1x1, [0, 3]>) {
  %r = qnn.dequantize %x scales<[1.0]> : !qdf.real<1x1x1x1> loc("input")
  %c = qnn.conv %r weights<[[[[0.5]]]]> : !qdf.real<1x1x1x1> loc("conv")
  %y = qnn.quantize %c : !qdf.int<1x1x1x1, [0, 1]> loc("quant")
  qdf.return %y
}
// CHECK:      qstream.conv {{.*}} loc("conv")
// CHECK-NEXT: qstream.threshold {{.*}} loc("quant")
