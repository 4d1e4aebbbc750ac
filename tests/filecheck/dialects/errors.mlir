// RUN: qdf-opt %s --split-input-file --verify-diagnostics --parsing-diagnostics | filecheck %s

// Types, attributes and the syntax that all ops share.
%x = "test.op"() : () -> !qdf.int<2, [3, 0]>
// CHECK: the range [3, 0] is empty or wider than 63 bits

// -----

%x = "test.op"() : () -> !qdf.int<2, [0, 4611686018427387904]>
// CHECK: the range [0, 4611686018427387904] is empty or wider than 63 bits

// -----

%x = "test.op"() : () -> !qdf.stream<4x2, [0, 3], 3>
// CHECK: a beat of 3 lanes is not part of one pixel

// -----

%x = "test.op"() : () -> !qdf.stream<2, [0, 3], 0>
// CHECK: a beat of 0 lanes is not part of one pixel

// -----

// An integer needs a range.
%x = "test.op"() : () -> !qdf.int<2>
// CHECK: Expected ','

// -----

// A real has none.
%x = "test.op"() : () -> !qdf.real<2, [0, 3]>
// CHECK: '>' expected

// -----

// A stream needs lanes.
%x = "test.op"() : () -> !qdf.stream<2, [0, 3]>
// CHECK: Expected ','

// -----

// Ragged.
"test.op"() {a = #qdf.array<[[1, 2], [3]]>} : () -> ()
// CHECK: malformed array: {{.*}}inhomogeneous

// -----

// Two bytes for three elements.
"test.op"() {a = #qdf.array<int8 [3] "AQI=">} : () -> ()
// CHECK: malformed array: cannot reshape

// -----

"test.op"() {a = #qdf.array<int8 [2] "AQI">} : () -> ()
// CHECK: malformed array: Incorrect padding

// -----

"test.op"() {a = #qdf.window<stride = [2, 2]>} : () -> ()
// CHECK: expected one of kernel, strides, dilations, before, after

// -----

"test.op"() {a = #qdf.value<max>} : () -> ()
// CHECK: integer or float literal expected

// -----

qdf.graph (%x: !qdf.real<2>) {
  %a = qnn.apply %b function<"tanh"> : !qdf.real<2>
  %b = qnn.apply %a function<"tanh"> : !qdf.real<2>
  qdf.return %b
}
// CHECK: a value is used before it is defined
