// RUN: qdf-opt %s --split-input-file --verify-diagnostics | filecheck %s

%x = "test.op"() : () -> !qdf.int<1x1x1x1, [0, 3]>
%y = qint.pool %x fill<4> kind<"sum"> : !qdf.int<1x1x1x1, [0, 4]>
// CHECK: the fill lies outside the operand's range

// -----

%x = "test.op"() : () -> !qdf.int<1x1x1x1, [0, 3]>
%y = qint.conv %x weights<[[[[1.0]]]]> : !qdf.int<1x1x1x1, [0, 3]>
// CHECK: the weights are not integers

// -----

// The ends are 2·-4 - 3·3 and 2·3 - 3·-4.
%x = "test.op"() : () -> !qdf.int<1x1x1x2, [-4, 3]>
%y = qint.conv %x weights<[[[[2, -3]]]]> : !qdf.int<1x1x1x1, [-17, 17]>
// CHECK: the result's range is [-17, 17], but the op can give [-17, 18]

// -----

%x = "test.op"() : () -> !qdf.int<1x2x2x1, [0, 3]>
%y = qint.pool %x kind<"sum"> window<kernel = [2, 2]> : !qdf.int<1x1x1x1, [0, 3]>
// CHECK: the result's range is [0, 3], but the op can give [0, 12]

// -----

%x = "test.op"() : () -> !qdf.int<2, [0, 7]>
%y = qint.threshold %x thresholds<[[[2, 4]]]> : !qdf.int<2, [0, 3]>
// CHECK: the range [0, 3] needs one threshold for each step

// -----

// Three rows for two channels.
%x = "test.op"() : () -> !qdf.int<2, [0, 7]>
%y = qint.threshold %x thresholds<[[[1], [2], [3]]]> : !qdf.int<2, [0, 1]>
// CHECK: a table is not [pixels or 1, channels or 1]

// -----

%x = "test.op"() : () -> !qdf.int<2, [0, 7]>
%y = qint.threshold %x thresholds<[[[4, 2]]]> : !qdf.int<2, [0, 2]>
// CHECK: the thresholds do not ascend

// -----

%x = "test.op"() : () -> !qdf.int<2, [0, 7]>
%y = qint.threshold %x thresholds<[[[1]]]> falling<[0, 1]> : !qdf.int<2, [0, 1]>
// CHECK: expected integers of rank 2

// -----

%x = "test.op"() : () -> !qdf.int<2, [0, 3]>
%y = qint.scale %x multipliers<[[[1]]]> drops<[0, 0]> : !qdf.int<2, [0, 3]>
// CHECK: each term needs its multipliers and its drop

// -----

%x = "test.op"() : () -> !qdf.int<2, [0, 3]>
%y = qint.scale %x multipliers<[[[0.5]]]> drops<[0]> : !qdf.int<2, [0, 3]>
// CHECK: expected integers of rank 3

// -----

%a = "test.op"() : () -> !qdf.int<2, [0, 3]>
%b = "test.op"() : () -> !qdf.int<1, [0, 3]>
%y = qint.scale %a, %b multipliers<[[[1]], [[1]]]> drops<[0, 0]> : !qdf.int<2, [0, 6]>
// CHECK: the operands' shapes differ

// -----

// Two rows for three pixels.
%x = "test.op"() : () -> !qdf.int<3x2, [0, 3]>
%y = qint.scale %x multipliers<[[[1]]]> drops<[0]> bias<[[0], [1]]> : !qdf.int<3x2, [0, 4]>
// CHECK: a table is not [pixels or 1, channels or 1]

// -----

%x = "test.op"() : () -> !qdf.int<2, [0, 3]>
%y = qint.scale %x multipliers<[[[1]]]> drops<[0]> shift<-1> : !qdf.int<2, [0, 6]>
// CHECK: a shift is negative

// -----

%x = "test.op"() : () -> !qdf.int<2, [0, 3]>
%z = "test.op"() : () -> !qdf.int<1, [0, 3]>
%y = qint.multiply %x, %z : !qdf.int<2, [0, 9]>
// CHECK: the operands' shapes differ

// -----

%x = "test.op"() : () -> !qdf.int<2, [0, 3]>
%y = qint.multiply %x, %x drop<-1> : !qdf.int<2, [0, 18]>
// CHECK: a shift is negative

// -----

%x = "test.op"() : () -> !qdf.int<2, [0, 3]>
%z = "test.op"() : () -> !qdf.int<2, [-3, 2]>
%y = qint.multiply %x, %z drop<1> : !qdf.int<2, [-4, 3]>
// CHECK: the result's range is [-4, 3], but the op can give [-5, 3]

// -----

%x = "test.op"() : () -> !qdf.int<2, [0, 3]>
%y = qint.lookup %x table<[5, 6, 7]> : !qdf.int<2, [0, 7]>
// CHECK: the operand's range lies outside the table

// -----

%x = "test.op"() : () -> !qdf.int<2, [0, 3]>
%y = qint.recurrence %x function<"log"> shift<4> : !qdf.int<2, [0, 16]>
// CHECK: the function is "reciprocal" or "root"

// -----

%x = "test.op"() : () -> !qdf.int<2, [0, 3]>
%y = qint.recurrence %x function<"root"> shift<-1> : !qdf.int<2, [0, 16]>
// CHECK: a shift is negative

// -----

%x = "test.op"() : () -> !qdf.int<2, [0, 3]>
%y = qint.recurrence %x function<"reciprocal"> shift<4> least<0> : !qdf.int<2, [0, 16]>
// CHECK: the least operand must be positive
