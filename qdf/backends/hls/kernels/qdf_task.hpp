// What tasks pass to each other, and when a task takes a step.
//
// A task is a pipelined function that Vitis HLS starts anew in every cycle. A call is one turn of the layer's flattened
// loops, whose counters are static, so nothing drains between rows or frames. Its template argument, C, holds the
// layer's sizes and tables. No two tasks have the same C, so each has statics of its own.
#pragma once

#include <hls_stream.h>
#include "qdf_integers.hpp"

// A FIFO keeps its beats from one call of the top to the next. In C, that takes a static.
#ifdef __SYNTHESIS__
#define QDF_CHANNEL
#else
#define QDF_CHANNEL static
#endif

namespace qdf_hls {

template <class T, int N>
struct Beat {
  using Element = T;
  static constexpr int LANES = N;
  T lanes[N];

  int64_t operator[](int lane) const { return lanes[lane]; }
};

// In hardware, a write to a full stream stalls the pipeline. C cannot stall, so there the task sits the call out.
template <class Out>
bool stalls(hls::stream<Out>& out) {
#pragma HLS inline
#ifdef __SYNTHESIS__
  return false;
#else
  return out.full();
#endif
}

// Whether a task can take a beat from each of its inputs, and give one to the output that follows them.
template <class Out>
bool ready(hls::stream<Out>& out) {
#pragma HLS inline
  return !stalls(out);
}

template <class In, class Next, class... Rest>
bool ready(hls::stream<In>& in, Next& next, Rest&... rest) {
#pragma HLS inline
  return !in.empty() && ready(next, rest...);
}

}  // namespace qdf_hls
