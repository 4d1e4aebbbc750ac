// RUN: qdf-opt %s --split-input-file -p qint-lower-to-streams | filecheck %s

// Each op becomes its twin, on one lane.
qdf.graph (%x: !qdf.int<1x2x2x1, [0, 3]>) {
  %y = qdf.device %x (%in: !qdf.int<1x2x2x1, [0, 3]>) {
    %c = qint.conv %in weights<[[[[2]]]]> : !qdf.int<1x2x2x1, [0, 6]>
    %p = qint.pool %c kind<"max"> window<kernel = [2, 2]> : !qdf.int<1x1x1x1, [0, 6]>
    %flat = qdf.reshape %p : !qdf.int<1, [0, 6]>
    qdf.return %flat
  } : !qdf.int<1, [0, 6]>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT:            %y = qdf.device %x (%in: !qdf.stream<1x2x2x1, [0, 3], 1>) {
// CHECK-NEXT{LITERAL}:     %c = qstream.conv %in weights<[[[[2]]]]> : !qdf.stream<1x2x2x1, [0, 6], 1>
// CHECK-NEXT:              %p = qstream.pool %c kind<"max"> window<kernel = [2, 2]> : !qdf.stream<1x1x1x1, [0, 6], 1>
// CHECK-NEXT:              %flat = qstream.reshape %p : !qdf.stream<1, [0, 6], 1>
// CHECK-NEXT:              qdf.return %flat
// CHECK-NEXT:            } : !qdf.int<1, [0, 6]>
// CHECK-NEXT:            qdf.return %y

// -----

// A skip connection gets a fork, with the copies in the order of their readers.
qdf.graph (%x: !qdf.int<2, [0, 3]>) {
  %y = qdf.device %x (%in: !qdf.int<2, [0, 3]>) {
    %t = qint.threshold %in thresholds<[[[2]]]> : !qdf.int<2, [0, 1]>
    %s = qint.scale %in, %t multipliers<[[[1]], [[1]]]> drops<[0, 0]> : !qdf.int<2, [0, 4]>
    qdf.return %s
  } : !qdf.int<2, [0, 4]>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT:            %y = qdf.device %x (%in: !qdf.stream<2, [0, 3], 1>) {
// CHECK-NEXT:              %0, %1 = qstream.fork %in : !qdf.stream<2, [0, 3], 1>, !qdf.stream<2, [0, 3], 1>
// CHECK-NEXT{LITERAL}:     %t = qstream.threshold %0 thresholds<[[[2]]]> : !qdf.stream<2, [0, 1], 1>
// CHECK-NEXT{LITERAL}:     %s = qstream.scale %1, %t multipliers<[[[1]], [[1]]]> drops<[0, 0]> : !qdf.stream<2, [0, 4], 1>
// CHECK-NEXT:              qdf.return %s
// CHECK-NEXT:            } : !qdf.int<2, [0, 4]>
// CHECK-NEXT:            qdf.return %y

// -----

// A select needs whole pixels, so it stands between repacks.
qdf.graph (%x: !qdf.int<3, [0, 3]>) {
  %y = qdf.device %x (%in: !qdf.int<3, [0, 3]>) {
    %two = qdf.take %in axis<0> indices<[2, 0]> : !qdf.int<2, [0, 3]>
    qdf.return %two
  } : !qdf.int<2, [0, 3]>
  qdf.return %y
}
// CHECK:      qdf.graph
// CHECK-NEXT:   %y = qdf.device %x (%in: !qdf.stream<3, [0, 3], 1>) {
// CHECK-NEXT:     %0 = qstream.repack %in : !qdf.stream<3, [0, 3], 3>
// CHECK-NEXT:     %two = qstream.select %0 axis<0> indices<[2, 0]> : !qdf.stream<2, [0, 3], 2>
// CHECK-NEXT:     %1 = qstream.repack %two : !qdf.stream<2, [0, 3], 1>
// CHECK-NEXT:     qdf.return %1
// CHECK-NEXT:   } : !qdf.int<2, [0, 3]>
// CHECK-NEXT:   qdf.return %y

// -----

// A partition that is lowered already keeps its folding.
qdf.graph (%x: !qdf.int<2, [0, 3]>) {
  %y = qdf.device %x (%in: !qdf.stream<2, [0, 3], 2>) {
    %t = qstream.threshold %in thresholds<[[[2]]]> : !qdf.stream<2, [0, 1], 2>
    qdf.return %t
  } : !qdf.int<2, [0, 1]>
  qdf.return %y
}
// CHECK:               qdf.graph
// CHECK-NEXT:            %y = qdf.device %x (%in: !qdf.stream<2, [0, 3], 2>) {
// CHECK-NEXT{LITERAL}:     %t = qstream.threshold %in thresholds<[[[2]]]> : !qdf.stream<2, [0, 1], 2>
// CHECK-NEXT:              qdf.return %t
// CHECK-NEXT:            } : !qdf.int<2, [0, 1]>
// CHECK-NEXT:            qdf.return %y

// -----

// Every other move is a gather.
qdf.graph (%x: !qdf.int<2x1, [0, 3]>) {
  %y = qdf.device %x (%in: !qdf.int<2x1, [0, 3]>) {
    %b = qdf.broadcast %in : !qdf.int<2x3, [0, 3]>
    %t = qdf.transpose %b order<[1, 0]> : !qdf.int<3x2, [0, 3]>
    %rows = qdf.take %t axis<0> indices<[2, -1]> : !qdf.int<2x2, [0, 3]>
    qdf.return %rows
  } : !qdf.int<2x2, [0, 3]>
  qdf.return %y
}
// CHECK:      qdf.device
// CHECK-NEXT:   %b = qstream.broadcast %in : !qdf.stream<2x3, [0, 3], 1>
// CHECK-NEXT:   %t = qstream.transpose %b order<[1, 0]> : !qdf.stream<3x2, [0, 3], 1>
// CHECK-NEXT:   %rows = qstream.take %t axis<0> indices<[2, -1]> : !qdf.stream<2x2, [0, 3], 1>
// CHECK-NEXT:   qdf.return %rows

// -----

// A scale by 1 gives a pool or a move a wider range than its engine can. Wires can widen one within its bits.
qdf.graph (%x: !qdf.int<1x1x2x1, [0, 3]>) {
  %y = qdf.device %x (%in: !qdf.int<1x1x2x1, [0, 3]>) {
    %p = qint.pool %in kind<"max"> window<kernel = [1, 2]> : !qdf.int<1x1x1x1, [0, 5]>
    %same = qdf.reshape %p : !qdf.int<1x1, [0, 7]>
    %wider = qdf.reshape %same : !qdf.int<1, [-9, 9]>
    qdf.return %wider
  } : !qdf.int<1, [-9, 9]>
  qdf.return %y
}
// CHECK:               qdf.device
// CHECK-NEXT:            %p = qstream.pool %in kind<"max"> window<kernel = [1, 2]> : !qdf.stream<1x1x1x1, [0, 3], 1>
// CHECK-NEXT{LITERAL}:   %p_1 = qstream.scale %p multipliers<[[[1]]]> drops<[0]> : !qdf.stream<1x1x1x1, [0, 5], 1>
// CHECK-NEXT:            %same = qstream.reshape %p_1 : !qdf.stream<1x1, [0, 7], 1>
// CHECK-NEXT:            %wider = qstream.reshape %same : !qdf.stream<1, [0, 7], 1>
// CHECK-NEXT{LITERAL}:   %wider_1 = qstream.scale %wider multipliers<[[[1]]]> drops<[0]> : !qdf.stream<1, [-9, 9], 1>
// CHECK-NEXT:            qdf.return %wider_1

// -----

// A square reads two copies of its operand. A recurrence starts as one unit.
qdf.graph (%x: !qdf.int<2, [0, 1]>) {
  %y = qdf.device %x (%in: !qdf.int<2, [0, 1]>) {
    %entry = qint.lookup %in table<[2, 3]> : !qdf.int<2, [0, 3]>
    %square = qint.multiply %entry, %entry drop<1> : !qdf.int<2, [0, 4]>
    %root = qint.recurrence %square function<"root"> shift<4> : !qdf.int<2, [0, 8]>
    qdf.return %root
  } : !qdf.int<2, [0, 8]>
  qdf.return %y
}
// CHECK:      qdf.device
// CHECK-NEXT:   %entry = qstream.lookup %in table<[2, 3]> : !qdf.stream<2, [0, 3], 1>
// CHECK-NEXT:   %0, %1 = qstream.fork %entry
// CHECK-NEXT:   %square = qstream.multiply %0, %1 drop<1> : !qdf.stream<2, [0, 4], 1>
// CHECK-NEXT:   %root = qstream.recurrence %square function<"root"> shift<4> : !qdf.stream<2, [0, 8], 1>
// CHECK-NEXT:   qdf.return %root
