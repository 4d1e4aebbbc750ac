// Copies one stream to several readers, once all of them have room.
#pragma once

#include "qdf_task.hpp"

namespace qdf_hls {

template <class C, class In, class... Copies>
void fork(hls::stream<In>& in, hls::stream<Copies>&... outs) {
#pragma HLS pipeline II=1 style=flp
  const bool stalled[] = {stalls(outs)...};
  for (const bool each : stalled)
    if (each) return;
  if (in.empty()) return;
  const In x = in.read();
  const bool written[] = {(outs.write(x), true)...};
  (void)written;
}

}  // namespace qdf_hls
