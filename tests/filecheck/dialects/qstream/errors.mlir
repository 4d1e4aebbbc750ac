// RUN: qdf-opt %s --split-input-file --verify-diagnostics | filecheck %s

%x = "test.op"() : () -> !qdf.stream<2, [0, 3], 1>
%y = qstream.threshold %x thresholds<[[[2]]]> : !qdf.stream<2, [0, 1], 2>
// CHECK: the op's streams differ in their lanes

// -----

%x = "test.op"() : () -> !qdf.stream<1x1x3x2, [0, 3], 1>
%y = qstream.pool %x taps<[1, 2]> kind<"max"> window<kernel = [1, 3]> : !qdf.stream<1x1x1x2, [0, 3], 1>
// CHECK: a beat holds one tap, or whole rows or columns of taps

// -----

%x = "test.op"() : () -> !qdf.stream<1x1x1x2, [0, 3], 1>
%y = qstream.pool %x kind<"max"> : !qdf.stream<1x1x1x2, [0, 3], 2>
// CHECK: the op's streams differ in their lanes

// -----

// A window spans a row of 4 and 2 more.
%x = "test.op"() : () -> !qdf.stream<1x4x4x1, [0, 3], 1>
%y = qstream.pool %x depth<5> kind<"max"> window<kernel = [2, 2]> : !qdf.stream<1x3x3x1, [0, 3], 1>
// CHECK: the buffer cannot hold one window

// -----

%x = "test.op"() : () -> !qdf.stream<2, [0, 3], 1>
%y = qstream.scale %x multipliers<[[[1]]]> drops<[0]> : !qdf.stream<2, [0, 3], 2>
// CHECK: the op's streams differ in their lanes

// -----

%x = "test.op"() : () -> !qdf.stream<1x1x1x1, [0, 3], 1>
%y = qstream.conv %x memory<"uram"> weights<[[[[1]]]]> : !qdf.stream<1x1x1x1, [0, 3], 1>
// CHECK: memory is "logic", "block", "ultra" or "dram"

// -----

%x = "test.op"() : () -> !qdf.stream<1x1x1x1, [0, 1048575], 1>
%y = qstream.conv %x arithmetic<"dsp"> weights<[[[[1]]]]> : !qdf.stream<1x1x1x1, [0, 1048575], 1>
// CHECK: the words are too wide for a DSP

// -----

%x = "test.op"() : () -> !qdf.stream<1x2x2x1, [0, 3], 1>
%y = qstream.pool %x kind<"sum"> window<kernel = [2, 2]> : !qdf.stream<1x1x1x1, [0, 15], 1>
// CHECK: a pool's range must be exactly the proven one

// -----

%x = "test.op"() : () -> !qdf.stream<2, [0, 3], 1>
%y = qstream.reshape %x : !qdf.stream<1x2, [0, 3], 2>
// CHECK: the op's streams differ in their lanes

// -----

%x = "test.op"() : () -> !qdf.stream<2, [0, 3], 1>
%y = qstream.reshape %x : !qdf.stream<1x2, [0, 4], 1>
// CHECK: wires cannot change the elements' width

// -----

%x = "test.op"() : () -> !qdf.stream<2x3, [0, 3], 2>
%y = qstream.reshape %x : !qdf.stream<6, [0, 3], 2>
// CHECK: a reshape cannot have spare lanes

// -----

%x = "test.op"() : () -> !qdf.stream<4, [0, 3], 2>
%y = qstream.select %x axis<0> indices<[0, 3]> : !qdf.stream<2, [0, 3], 2>
// CHECK: a select takes whole pixels, or picks whole beats

// -----

%x = "test.op"() : () -> !qdf.stream<6, [0, 3], 2>
%y = qstream.repack %x : !qdf.stream<6, [0, 3], 3>
// CHECK: a repack changes the lanes by a whole factor, or to or from a whole pixel

// -----

%x = "test.op"() : () -> !qdf.stream<3x2, [0, 3], 2>
%y = qstream.select %x axis<0> indices<[0]> : !qdf.stream<1x2, [0, 3], 2>
// CHECK: a select picks channels

// -----

%x = "test.op"() : () -> !qdf.stream<4, [0, 3], 1>
%y = qstream.select %x depth<2> axis<0> indices<[3, 0]> : !qdf.stream<2, [0, 3], 1>
// CHECK: the buffer cannot hold one window

// -----

%x = "test.op"() : () -> !qdf.stream<2, [0, 3], 1>
%y = qstream.fifo %x depth<2> : !qdf.stream<2, [0, 3], 2>
// CHECK: the op's streams differ in their lanes

// -----

%x = "test.op"() : () -> !qdf.stream<2, [0, 3], 1>
%y = qstream.fifo %x depth<0> : !qdf.stream<2, [0, 3], 1>
// CHECK: a FIFO holds at least one beat

// -----

%x = "test.op"() : () -> !qdf.stream<2, [0, 3], 1>
%a, %b = qstream.fork %x : !qdf.stream<2, [0, 3], 1>, !qdf.stream<2, [0, 3], 2>
// CHECK: a fork's copies must have its operand's type

// -----

%x = "test.op"() : () -> !qdf.stream<2x2, [0, 3], 2>
%y = qstream.transpose %x order<[1, 0]> : !qdf.stream<2x2, [0, 3], 2>
// CHECK: moving the last axis takes one lane

// -----

%x = "test.op"() : () -> !qdf.stream<1x2, [0, 3], 1>
%y = qstream.broadcast %x : !qdf.stream<3x2, [0, 3], 2>
// CHECK: the op's streams differ in their lanes

// -----

%x = "test.op"() : () -> !qdf.stream<2x3, [0, 3], 1>
%y = qstream.transpose %x depth<5> order<[1, 0]> : !qdf.stream<3x2, [0, 3], 1>
// CHECK: the buffer cannot hold one window

// -----

%x = "test.op"() : () -> !qdf.stream<2x3, [0, 3], 1>
%y = qstream.take %x axis<1> indices<[0]> : !qdf.stream<2x1, [0, 3], 1>
// CHECK: channels are picked by a select

// -----

%x = "test.op"() : () -> !qdf.stream<2, [0, 1], 1>
%y = qstream.multiply %x, %x arithmetic<"abacus"> : !qdf.stream<2, [0, 1], 1>
// CHECK: arithmetic is "lut" or "dsp"

// -----

%x = "test.op"() : () -> !qdf.stream<2, [0, 1], 1>
%z = "test.op"() : () -> !qdf.stream<2, [0, 1], 2>
%y = qstream.multiply %x, %z : !qdf.stream<2, [0, 1], 1>
// CHECK: the op's streams differ in their lanes

// -----

%x = "test.op"() : () -> !qdf.stream<2, [0, 1], 1>
%y = qstream.lookup %x memory<"tape"> table<[1, 0]> : !qdf.stream<2, [0, 1], 1>
// CHECK: memory is "logic" or "block"

// -----

%x = "test.op"() : () -> !qdf.stream<2, [0, 1], 1>
%y = qstream.lookup %x table<[1, 0]> : !qdf.stream<2, [0, 1], 2>
// CHECK: the op's streams differ in their lanes

// -----

%x = "test.op"() : () -> !qdf.stream<2, [0, 1], 2>
%y = qstream.recurrence %x function<"root"> shift<0> : !qdf.stream<2, [0, 1], 2>
// CHECK: a recurrence takes one lane

// -----

%x = "test.op"() : () -> !qdf.stream<2, [0, 1], 1>
%y = qstream.recurrence %x stages<2> function<"root"> shift<0> : !qdf.stream<2, [0, 1], 1>
// CHECK: a recurrence has from one stage to one for each bit

// -----

%x = "test.op"() : () -> !qdf.stream<1x1x1x6, [0, 3], 2>
%y = qstream.conv %x weights<[[[[1, 1, 1]]], [[[1, 1, 1]]]]> : !qdf.stream<1x1x1x2, [0, 9], 1>
// CHECK: the lanes do not divide a group's channels

// -----

%x = "test.op"() : () -> !qdf.stream<1x1x1x1, [0, 3], 1>
%y = qstream.conv %x packs_trits<1> weights<[[[[-2]]]]> : !qdf.stream<1x1x1x1, [-6, 0], 1>
// CHECK: only ternary weights in a memory on the chip can be packed

// -----

%x = "test.op"() : () -> !qdf.stream<1x1x1x1, [0, 3], 1>
%y = qstream.conv %x packs_trits<2> weights<[[[[-1]]]]> : !qdf.stream<1x1x1x1, [-3, 0], 1>
// CHECK: packs_trits is 0 or 1
