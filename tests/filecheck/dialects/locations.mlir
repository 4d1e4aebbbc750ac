// RUN: qdf-opt %s --print-debuginfo | qdf-opt --print-debuginfo | filecheck %s
// RUN: qdf-opt %s --print-debuginfo --print-op-generic | qdf-opt --print-debuginfo | filecheck %s

// A layer's name is its op's location. The second is "層/é", percent-encoded as the importer writes it.
qdf.graph (%x: !qdf.int<4, [0, 3]>) {
  %d = qdf.device %x (%in: !qdf.int<4, [0, 3]>) {
    %t = qint.threshold %in thresholds<[[[2]]]> : !qdf.int<4, [0, 1]> loc("/layer1/act/Quant")
    qdf.return %t
  } : !qdf.int<4, [0, 1]>
  %y = qnn.dequantize %d scales<[0.5]> : !qdf.real<4> loc("%E5%B1%A4/%C3%A9")
  qdf.return %y
}
// CHECK:      qdf.graph (%x: !qdf.int<4, [0, 3]>) {
// CHECK-NEXT:   qdf.device %x (%in: !qdf.int<4, [0, 3]>) {
// CHECK-NEXT:     qint.threshold {{.*}} loc("/layer1/act/Quant")
// CHECK:        qnn.dequantize {{.*}} loc("%E5%B1%A4/%C3%A9")
