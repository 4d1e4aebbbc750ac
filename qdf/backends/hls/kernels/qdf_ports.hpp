// The AXI-Stream ports. Element 0 is in the low bits, in two's complement, and a beat is padded with zeros.
#pragma once

#include "qdf_task.hpp"
// After AP_INT_MAX_W is defined.
#include <ap_axi_sdata.h>

namespace qdf_hls {

template <int WIDTH>
using Input = ap_uint<WIDTH>;

template <int WIDTH>
using Video = hls::axis<ap_uint<WIDTH>, 1, 0, 0, AXIS_ENABLE_DATA | AXIS_ENABLE_USER>;

template <int WIDTH>
using Output = hls::axis<ap_uint<WIDTH>, 0, 0, 0, AXIS_ENABLE_DATA | AXIS_ENABLE_LAST>;

template <class C, class Out>
Out elements(const ap_uint<C::WIDTH>& word) {
#pragma HLS inline
  Out y;
  for (int lane = 0; lane < Out::LANES; lane++)
    y.lanes[lane] = low_bits<C::BITS, C::SIGNED>(word.range((lane + 1) * C::BITS - 1, lane * C::BITS).to_uint64());
  return y;
}

template <class C, class Out>
void receive(hls::stream<Input<C::WIDTH>>& in, hls::stream<Out>& out) {
#pragma HLS pipeline II=1 style=flp
  if (ready(in, out)) out.write(elements<C, Out>(in.read()));
}

// Makes whole frames of BEATS beats out of a stream on which TUSER marks each frame's first beat.
//
// Beats between frames are dropped. If a frame is cut short by the next, zeros complete it, and any frame that starts
// meanwhile is dropped whole. A camera cannot wait, so the dropping goes on while the output is full.
template <class C, class Out>
void frame_sync(hls::stream<Video<C::WIDTH>>& in, hls::stream<Out>& out) {
#pragma HLS pipeline II=1 style=flp
  static Counter<C::BEATS> beat;
#pragma HLS reset variable=beat
  static bool filling = false;
#pragma HLS reset variable=filling
  static bool offering = false;
#pragma HLS reset variable=offering
  static Out offer;
#pragma HLS aggregate variable=offer compact=bit

  if (offering) offering = !out.write_nb(offer);
  ap_uint<C::WIDTH> word = 0;
  bool passes = false;
  if ((filling || !offering) && !in.empty()) {
    const Video<C::WIDTH> x = in.read();
    passes = !filling && bool(x.user) == beat.first();
    if (passes) word = x.data;
    else if (x.user) filling = true;
  }
  if (passes || (filling && !offering)) {
    offer = elements<C, Out>(word);
    offering = true;
    if (beat.next()) filling = false;
  }
}

// TLAST marks the last of a frame's BEATS.
template <class C, class In>
void send(hls::stream<In>& in, hls::stream<Output<C::WIDTH>>& out) {
#pragma HLS pipeline II=1 style=flp
  static Counter<C::BEATS> beat;
#pragma HLS reset variable=beat

  if (!ready(in, out)) return;
  const In x = in.read();
  ap_uint<C::WIDTH> word = 0;
  for (int lane = 0; lane < In::LANES; lane++)
    word.range((lane + 1) * C::BITS - 1, lane * C::BITS) = ap_uint<C::BITS>(x[lane]);
  Output<C::WIDTH> y;
  y.data = word;
  y.last = beat.next();
  out.write(y);
}

}  // namespace qdf_hls
