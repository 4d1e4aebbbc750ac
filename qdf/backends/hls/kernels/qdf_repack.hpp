// Changes the lanes of a stream. A pixel has BEATS narrow beats, and starts a new wide one.
#pragma once

#include "qdf_task.hpp"

namespace qdf_hls {

// Where the current narrow beat lies in its wide one.
template <class C, class Narrow, class Broad>
struct Part {
  Counter<(Broad::LANES + Narrow::LANES - 1) / Narrow::LANES> part;
  Counter<C::BEATS> beat;

  int place(int lane) const { return part.index() * Narrow::LANES + lane; }

  // Whether the wide beat ends.
  bool next() {
#pragma HLS inline
    if (!beat.next()) return part.next();
    part.restart();
    return true;
  }
};

template <class C, class In, class Out>
void widen(hls::stream<In>& in, hls::stream<Out>& out) {
#pragma HLS pipeline II=1 style=flp
  static typename Out::Element held[Out::LANES];
#pragma HLS array_partition variable=held type=complete
  static Part<C, In, Out> part;
#pragma HLS reset variable=part

  if (!ready(in, out)) return;
  const In x = in.read();
  for (int lane = 0; lane < In::LANES; lane++)
    if (part.place(lane) < Out::LANES) held[part.place(lane)] = x[lane];
  if (!part.next()) return;
  Out y;
  for (int lane = 0; lane < Out::LANES; lane++) y.lanes[lane] = held[lane];
  out.write(y);
}

template <class C, class In, class Out>
void narrow(hls::stream<In>& in, hls::stream<Out>& out) {
#pragma HLS pipeline II=1 style=flp
  static typename Out::Element held[In::LANES];
#pragma HLS array_partition variable=held type=complete
  static Part<C, Out, In> part;
#pragma HLS reset variable=part

  if (stalls(out)) return;
  if (part.place(0) == 0) {
    if (in.empty()) return;
    const In x = in.read();
    for (int lane = 0; lane < In::LANES; lane++) held[lane] = x[lane];
  }
  Out y;
  for (int lane = 0; lane < Out::LANES; lane++)
    y.lanes[lane] = held[part.place(lane) < In::LANES ? part.place(lane) : 0];
  part.next();
  out.write(y);
}

}  // namespace qdf_hls
