// Picks the elements of each beat that `Indices` names. A negative index gives zero.
#pragma once

#include "qdf_task.hpp"

namespace qdf_hls {

template <class C, class In, class Out>
void select(hls::stream<In>& in, hls::stream<Out>& out) {
#pragma HLS pipeline II=1 style=flp
  if (!ready(in, out)) return;
  const In x = in.read();
  Out y;
  for (int lane = 0; lane < Out::LANES; lane++) y.lanes[lane] = C::Indices::at(lane) < 0 ? 0 : x[C::Indices::at(lane)];
  out.write(y);
}

}  // namespace qdf_hls
