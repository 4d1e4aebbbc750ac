// Looks each element up in its lane's copy of `Table`.
#pragma once

#include "qdf_rom.hpp"
#include "qdf_task.hpp"

namespace qdf_hls {

template <class C, class In, class Out>
void table(hls::stream<In>& in, hls::stream<Out>& out) {
#pragma HLS pipeline II=1 style=flp
  if (!ready(in, out)) return;
  const In x = in.read();
  Out y;
  for (int lane = 0; lane < Out::LANES; lane++) {
    const bool inside = uint64_t(x[lane]) < C::Table::ROWS;  // a spare lane may hold anything
    y.lanes[lane] = field<typename C::Table>(inside ? x[lane] : 0, lane);
  }
  out.write(y);
}

}  // namespace qdf_hls
