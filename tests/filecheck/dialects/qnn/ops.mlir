// RUN: qdf-opt %s | qdf-opt | filecheck %s
// RUN: qdf-opt %s --print-op-generic | qdf-opt | filecheck %s

qdf.graph (%x: !qdf.real<1x2x2x2>) {
// CHECK: qdf.graph (%x: !qdf.real<1x2x2x2>) {
  %affine = qnn.affine %x scale<[2.0, -3.0]> bias<0.5> : !qdf.real<1x2x2x2>
  // CHECK-NEXT: %affine = qnn.affine %x scale<[2.0, -3.0]> bias<0.5> : !qdf.real<1x2x2x2>
  %same = qnn.affine %affine scale<1.0> bias<0.0> : !qdf.real<1x2x2x2>
  // CHECK-NEXT: %same = qnn.affine %affine : !qdf.real<1x2x2x2>
  %clamp = qnn.clamp %same lo<0.0> hi<6.0> : !qdf.real<1x2x2x2>
  // CHECK-NEXT: %clamp = qnn.clamp %same lo<0.0> hi<6.0> : !qdf.real<1x2x2x2>
  %open = qnn.clamp %clamp lo<-inf> hi<inf> : !qdf.real<1x2x2x2>
  // CHECK-NEXT: %open = qnn.clamp %clamp : !qdf.real<1x2x2x2>
  %leaky = qnn.leaky_relu %open slope<0.1> : !qdf.real<1x2x2x2>
  // CHECK-NEXT: %leaky = qnn.leaky_relu %open slope<0.1> : !qdf.real<1x2x2x2>
  %tanh = qnn.apply %leaky function<"tanh"> : !qdf.real<1x2x2x2>
  // CHECK-NEXT: %tanh = qnn.apply %leaky function<"tanh"> : !qdf.real<1x2x2x2>
  %add = qnn.add %tanh, %x : !qdf.real<1x2x2x2>
  // CHECK-NEXT: %add = qnn.add %tanh, %x : !qdf.real<1x2x2x2>
  %even = qnn.quantize %add : !qdf.int<1x2x2x2, [-8, 7]>
  // CHECK-NEXT: %even = qnn.quantize %add : !qdf.int<1x2x2x2, [-8, 7]>
  %floor = qnn.quantize %x rounding<"floor"> declared<"x"> : !qdf.int<1x2x2x2, [0, 255]>
  // CHECK-NEXT: %floor = qnn.quantize %x rounding<"floor"> declared<"x"> : !qdf.int<1x2x2x2, [0, 255]>
  %count = qnn.count %add thresholds<[[-inf, 0.5], [1.5, inf]]> : !qdf.int<1x2x2x2, [0, 2]>
  // CHECK-NEXT{LITERAL}: %count = qnn.count %add thresholds<[[-inf, 0.5], [1.5, inf]]> : !qdf.int<1x2x2x2, [0, 2]>
  %sum = qnn.dequantize %even, %floor, %count scales<[0.5, 0.25, 1.0]> bias<[1.0, 2.0]> : !qdf.real<1x2x2x2>
  // CHECK-NEXT: %sum = qnn.dequantize %even, %floor, %count scales<[0.5, 0.25, 1.0]> bias<[1.0, 2.0]> : !qdf.real<1x2x2x2>
  %conv = qnn.conv %sum weights<[[[[0.5, 1.5]]]]> window<strides = [2, 1]> : !qdf.real<1x1x2x1>
  // CHECK-NEXT{LITERAL}: %conv = qnn.conv %sum weights<[[[[0.5, 1.5]]]]> window<strides = [2, 1]> : !qdf.real<1x1x2x1>
  %pool = qnn.pool %conv kind<"max"> window<kernel = [1, 2]> : !qdf.real<1x1x1x1>
  // CHECK-NEXT: %pool = qnn.pool %conv kind<"max"> window<kernel = [1, 2]> : !qdf.real<1x1x1x1>
  %top, %index = qnn.host %pool, %x op_type<"TopK"> products<12> model<[8, -1]> : !qdf.real<1>, !qdf.real<1>
  // CHECK-NEXT: %top, %index = qnn.host %pool, %x op_type<"TopK"> products<12> model<[8, -1]> : !qdf.real<1>, !qdf.real<1>
  qdf.return %top
  // CHECK-NEXT: qdf.return %top
}
