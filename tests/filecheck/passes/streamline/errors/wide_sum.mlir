// RUN: not qdf-opt %s -p qnn-streamline 2>&1 | filecheck %s

// Unrelated scales of about 2⁴³ steps leave no room for 23 bits below the step.
qdf.graph inputs<["a", "b"]> (%a: !qdf.int<2, [0, 3]>, %b: !qdf.int<2, [0, 3]>) {
  %r = qnn.dequantize %a, %b scales<[1.0e+13, 3141592653589.793]> : !qdf.real<2>
  %y = qnn.quantize %r : !qdf.int<2, [0, 3]>
  qdf.return %y
}
// CHECK:      needs integers wider than 63 bits
// CHECK-NEXT: help: quantize its input, or use fewer bits
