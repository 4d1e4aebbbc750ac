// RUN: not qdf-opt %s -t qdf-hls 2>&1 | filecheck %s

qdf.graph (%x: !qdf.int<1x1x3x1, [0, 3]>) {
  %y = qdf.device %x (%in: !qdf.stream<1x1x3x1, [0, 3], 1>) {
    %p = qstream.pool %in kind<"max"> window<kernel = [1, 2]> : !qdf.stream<1x1x2x1, [0, 3], 1> loc("/pool")
    qdf.return %p
  } : !qdf.int<1x1x2x1, [0, 3]>
  qdf.return %y
}
// CHECK:      error: the buffer of /pool has no depth
// CHECK-NEXT: help: run qstream-size-buffers first
