// RUN: qdf-opt %s --split-input-file --verify-diagnostics | filecheck %s

%a = "test.op"() : () -> !qdf.real<2>
%b = "test.op"() : () -> !qdf.real<1>
%y = qnn.add %a, %b : !qdf.real<2>
// CHECK: the operands' shapes differ

// -----

%x = "test.op"() : () -> !qdf.real<3x2>
%y = qnn.affine %x scale<[1.0, 2.0, 3.0]> : !qdf.real<3x2>
// CHECK: a constant does not broadcast

// -----

%x = "test.op"() : () -> !qdf.real<2>
%y = qnn.quantize %x rounding<"nearest"> : !qdf.int<2, [0, 3]>
// CHECK: the rounding is not one of half_even, half_up, half_down, floor, ceil, up, down

// -----

%x = "test.op"() : () -> !qdf.real<2>
%y = qnn.count %x thresholds<[0.0, 1.0]> : !qdf.int<2, [0, 1]>
// CHECK: the result's range is [0, 1], but the op can give [0, 2]

// -----

%x = "test.op"() : () -> !qdf.int<2, [0, 3]>
%y = qnn.dequantize %x scales<[0.5, 0.25]> : !qdf.real<2>
// CHECK: each term needs one scale

// -----

%x = "test.op"() : () -> !qdf.real<4x4x1>
%y = qnn.pool %x kind<"max"> : !qdf.real<4x4x1>
// CHECK: a window slides over [images, height, width, channels]

// -----

%x = "test.op"() : () -> !qdf.real<1x4x4x1>
%y = qnn.pool %x kind<"max"> window<strides = [1, 0]> : !qdf.real<1x4x4x1>
// CHECK: a window's sizes must be positive

// -----

%x = "test.op"() : () -> !qdf.real<1x4x4x1>
%y = qnn.pool %x kind<"mean"> : !qdf.real<1x4x4x1>
// CHECK: a pool's kind is "sum" or "max"

// -----

// The kernel differs from the window's.
%x = "test.op"() : () -> !qdf.real<1x1x2x1>
%y = qnn.conv %x weights<[[[[1], [2]]]]> : !qdf.real<1x1x2x1>
// CHECK: weights of [1, 1, 2, 1] do not fit the window and the operand

// -----

// Groups of two do not divide three inputs.
%x = "test.op"() : () -> !qdf.real<1x1x1x3>
%y = qnn.conv %x weights<[[[[1, 2]]]]> : !qdf.real<1x1x1x1>
// CHECK: weights of [1, 1, 1, 2] do not fit the window and the operand

// -----

// Two groups do not divide three outputs.
%x = "test.op"() : () -> !qdf.real<1x1x1x2>
%y = qnn.conv %x weights<[[[[1]]], [[[2]]], [[[3]]]]> : !qdf.real<1x1x1x3>
// CHECK: weights of [3, 1, 1, 1] do not fit the window and the operand

// -----

%x = "test.op"() : () -> !qdf.real<2>
%y = qnn.clamp %x lo<2.0> hi<1.0> : !qdf.real<2>
// CHECK: the lower bound is above the upper

// -----

%x = "test.op"() : () -> !qdf.real<2>
%y = qnn.clamp %x lo<"a"> : !qdf.real<2>
// CHECK: expected a number

// -----

%x = "test.op"() : () -> !qdf.real<2>
%y = qnn.quantize %x rounding<1> : !qdf.int<2, [0, 3]>
// CHECK: expected a string

// -----

%x = "test.op"() : () -> !qdf.real<2>
%y = qnn.count %x thresholds<1.0> : !qdf.int<2, [0, 1]>
// CHECK: expected a list of constants

// -----

%x = "test.op"() : () -> !qdf.real<1x2x2x1>
%y = qnn.pool %x kind<"sum"> window<kernel = [3, 3]> : !qdf.real<1x1x1x1>
// CHECK: the window is larger than the padded image

// -----

%x = "test.op"() : () -> !qdf.real<1x2x2x1>
%y = qnn.pool %x kind<"sum"> window<kernel = 2> : !qdf.real<1x1x1x1>
// CHECK: each field of a window is a pair of integers

// -----

%x = "test.op"() : () -> !qdf.real<1x1x1x3>
%y = qnn.normalize %x epsilon<0.5> groups<2> : !qdf.real<1x1x1x3>
// CHECK: the groups do not divide an image's channels

// -----

%x = "test.op"() : () -> !qdf.real<2>
%y = qnn.apply %x function<"gamma"> : !qdf.real<2>
// CHECK: the function is not one of atan, cos,
