// RUN: qdf-opt %s --split-input-file --verify-diagnostics -p qdf-partition | filecheck %s

// Passes over the whole model need exactly one.
builtin.module {
}
// CHECK: expected a module of one qdf.graph

// -----

qdf.graph (%x: !qdf.real<2>) {
  qdf.return %x
}
qdf.graph (%x: !qdf.real<2>) {
  qdf.return %x
}
// CHECK: expected a module of one qdf.graph
