// RUN: not qdf-opt %s -p qnn-streamline 2>&1 | filecheck %s

// 60 bits times 16.
qdf.graph (%x: !qdf.int<1x1x1x1, [0, 1152921504606846975]>) {
  %r = qnn.dequantize %x scales<[1.0]> : !qdf.real<1x1x1x1>
  %y = qnn.conv %r weights<[[[[16]]]]> : !qdf.real<1x1x1x1> loc("/fc")
  qdf.return %y
}
// CHECK:      error: /fc needs integers wider than 63 bits
// CHECK-NEXT: help: quantize its input, or use fewer bits
