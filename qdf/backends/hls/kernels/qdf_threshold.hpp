// Gives LOWEST plus the number of its N thresholds that an element reaches, or where `Falling`, that it does not.
//
// It is a binary search with a table for each of its `Levels`, whose rows go by the beat and then by the bits found.
#pragma once

#include "qdf_borders.hpp"
#include "qdf_rom.hpp"
#include "qdf_views.hpp"
#include "qdf_words.hpp"

namespace qdf_hls {

inline int search(List<>, int found, int64_t, bool, int) { return found; }

template <class Level, class... Later>
int search(List<Level, Later...>, int found, int64_t x, bool falling, int lane) {
#pragma HLS inline
  return search(List<Later...>(), 2 * found + ((x >= field<Level>(found, lane)) != falling), x, falling, lane);
}

template <class C, class In, class Out>
void count_thresholds(hls::stream<In>& in, hls::stream<Out>& out) {
#pragma HLS inline
  static typename C::Row row;
#pragma HLS reset variable=row

  if (!ready(in, out)) return;
  const In x = in.read();
  Out y;
  for (int lane = 0; lane < Out::LANES; lane++) {
    const bool falling = field<typename C::Falling>(row.index(), lane);
    const int found = search(typename C::Levels(), row.index(), x[lane], falling, lane);
    const int count = found % (1 << index_bits(C::N + 1));
    y.lanes[lane] = C::LOWEST + (count < C::N ? count : int(C::N));
  }
  row.next();
  out.write(y);
}

template <class C, class In, class Out>
void threshold(hls::stream<In>& in, hls::stream<Out>& out) {
#pragma HLS pipeline II=1 style=flp
  count_thresholds<C>(in, out);
}

template <class C, class In, class Out>
void loaded_threshold(hls::stream<In>& in, hls::stream<Word>& words, hls::stream<Out>& out) {
#pragma HLS pipeline II=1 style=flp
  if (loaded<C>(words)) count_thresholds<C>(in, out);
}

}  // namespace qdf_hls
