// RUN: qdf-opt %s | qdf-opt | filecheck %s
// RUN: qdf-opt %s --print-op-generic | qdf-opt | filecheck %s

qdf.graph (%x: !qdf.int<1x2x2x2, [0, 3]>) {
// CHECK: qdf.graph (%x: !qdf.int<1x2x2x2, [0, 3]>) {
  %y = qdf.device %x (%in: !qdf.stream<1x2x2x2, [0, 3], 2>) {
  // CHECK-NEXT: %y = qdf.device %x (%in: !qdf.stream<1x2x2x2, [0, 3], 2>) {
    %arm, %skip = qstream.fork %in : !qdf.stream<1x2x2x2, [0, 3], 2>, !qdf.stream<1x2x2x2, [0, 3], 2>
    // CHECK-NEXT: %arm, %skip = qstream.fork %in : !qdf.stream<1x2x2x2, [0, 3], 2>, !qdf.stream<1x2x2x2, [0, 3], 2>
    %conv = qstream.conv %arm memory<"block"> taps<[1, 2]> depth<8> arithmetic<"dsp"> fill<1> weights<[[[[1], [2]]], [[[-1], [1]]]]> window<kernel = [1, 2], before = [0, 1]> : !qdf.stream<1x2x2x2, [-3, 9], 2>
    // CHECK-NEXT{LITERAL}: %conv = qstream.conv %arm memory<"block"> taps<[1, 2]> depth<8> arithmetic<"dsp"> fill<1> weights<[[[[1], [2]]], [[[-1], [1]]]]> window<kernel = [1, 2], before = [0, 1]> : !qdf.stream<1x2x2x2, [-3, 9], 2>
    %steps = qstream.threshold %conv thresholds<[[[4]]]> falling<[[1]]> : !qdf.stream<1x2x2x2, [0, 1], 2>
    // CHECK-NEXT{LITERAL}: %steps = qstream.threshold %conv thresholds<[[[4]]]> falling<[[1]]> : !qdf.stream<1x2x2x2, [0, 1], 2>
    %late = qstream.fifo %skip depth<16> : !qdf.stream<1x2x2x2, [0, 3], 2>
    // CHECK-NEXT: %late = qstream.fifo %skip depth<16> : !qdf.stream<1x2x2x2, [0, 3], 2>
    %sum = qstream.scale %steps, %late multipliers<[[[2]], [[1]]]> drops<[0, 0]> shift<1> : !qdf.stream<1x2x2x2, [0, 2], 2>
    // CHECK-NEXT{LITERAL}: %sum = qstream.scale %steps, %late multipliers<[[[2]], [[1]]]> drops<[0, 0]> shift<1> : !qdf.stream<1x2x2x2, [0, 2], 2>
    %pool = qstream.pool %sum kind<"sum"> window<kernel = [2, 2]> : !qdf.stream<1x1x1x2, [0, 8], 2>
    // CHECK-NEXT: %pool = qstream.pool %sum kind<"sum"> window<kernel = [2, 2]> : !qdf.stream<1x1x1x2, [0, 8], 2>
    %flat = qstream.reshape %pool : !qdf.stream<1x2, [0, 8], 2>
    // CHECK-NEXT: %flat = qstream.reshape %pool : !qdf.stream<1x2, [0, 8], 2>
    %three = qstream.select %flat axis<1> indices<[1, -1, 0]> : !qdf.stream<1x3, [0, 8], 3>
    // CHECK-NEXT: %three = qstream.select %flat axis<1> indices<[1, -1, 0]> : !qdf.stream<1x3, [0, 8], 3>
    %narrow = qstream.repack %three : !qdf.stream<1x3, [0, 8], 1>
    // CHECK-NEXT: %narrow = qstream.repack %three : !qdf.stream<1x3, [0, 8], 1>
    %rows = qstream.broadcast %narrow depth<6> : !qdf.stream<3x3, [0, 8], 1>
    // CHECK-NEXT: %rows = qstream.broadcast %narrow depth<6> : !qdf.stream<3x3, [0, 8], 1>
    %turned = qstream.transpose %rows depth<18> order<[1, 0]> : !qdf.stream<3x3, [0, 8], 1>
    // CHECK-NEXT: %turned = qstream.transpose %rows depth<18> order<[1, 0]> : !qdf.stream<3x3, [0, 8], 1>
    %row = qstream.take %turned depth<6> axis<0> indices<[2]> : !qdf.stream<1x3, [0, 8], 1>
    // CHECK-NEXT: %row = qstream.take %turned depth<6> axis<0> indices<[2]> : !qdf.stream<1x3, [0, 8], 1>
    %root = qstream.recurrence %row stages<2> function<"root"> shift<0> : !qdf.stream<1x3, [0, 2], 1>
    // CHECK-NEXT: %root = qstream.recurrence %row stages<2> function<"root"> shift<0> : !qdf.stream<1x3, [0, 2], 1>
    %entry = qstream.lookup %root memory<"block"> table<[4, 0, 1]> : !qdf.stream<1x3, [0, 4], 1>
    // CHECK-NEXT: %entry = qstream.lookup %root memory<"block"> table<[4, 0, 1]> : !qdf.stream<1x3, [0, 4], 1>
    %a, %b = qstream.fork %entry : !qdf.stream<1x3, [0, 4], 1>, !qdf.stream<1x3, [0, 4], 1>
    // CHECK-NEXT: %a, %b = qstream.fork %entry : !qdf.stream<1x3, [0, 4], 1>, !qdf.stream<1x3, [0, 4], 1>
    %square = qstream.multiply %a, %b arithmetic<"dsp"> drop<1> : !qdf.stream<1x3, [0, 8], 1>
    // CHECK-NEXT: %square = qstream.multiply %a, %b arithmetic<"dsp"> drop<1> : !qdf.stream<1x3, [0, 8], 1>
    qdf.return %square
    // CHECK-NEXT: qdf.return %square
  } : !qdf.int<1x3, [0, 8]>
  // CHECK-NEXT: } : !qdf.int<1x3, [0, 8]>
  qdf.return %y
  // CHECK-NEXT: qdf.return %y
}
