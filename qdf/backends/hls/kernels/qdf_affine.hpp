// Gives (sum(multiplier * x >> drop) + bias) >> SHIFT, clamped to [LOW, HIGH], for an x from each input.
//
// With TIES_TO_EVEN, an odd result loses one if the shift discards only zeros. A row of the tables serves
// BEATS_PER_ROW beats.
#pragma once

#include "qdf_borders.hpp"
#include "qdf_rom.hpp"
#include "qdf_task.hpp"

namespace qdf_hls {

template <class C, int TERM, class Total, class Out>
void add_terms(List<>, Total* totals, int, hls::stream<Out>& out) {
#pragma HLS inline
  Out y;
  for (int lane = 0; lane < Out::LANES; lane++) {
    Total rounded = totals[lane] >> C::SHIFT;
    if (C::TIES_TO_EVEN && (totals[lane] & ((Total(1) << C::SHIFT) - 1)) == 0) rounded &= Total(-2);
    y.lanes[lane] = rounded < C::LOW ? int64_t(C::LOW) : rounded > C::HIGH ? int64_t(C::HIGH) : to_int64(rounded);
  }
  out.write(y);
}

template <class C, int TERM, class Table, class... Later, class Total, class In, class... Rest>
void add_terms(List<Table, Later...>, Total* totals, int row, hls::stream<In>& in, Rest&... rest) {
#pragma HLS inline
  const In x = in.read();
  for (int lane = 0; lane < In::LANES; lane++)
    totals[lane] += Total(field<Table>(row, lane)) * Total(x[lane]) >> C::Drops::at(TERM);
  add_terms<C, TERM + 1>(List<Later...>(), totals, row, rest...);
}

// The streams are the inputs and then the output.
template <class C, class... Beats>
void affine(hls::stream<Beats>&... streams) {
#pragma HLS pipeline II=1 style=flp
  static Counter<C::BEATS_PER_ROW> beat;
  static typename C::Row row;
#pragma HLS reset variable=beat
#pragma HLS reset variable=row

  if (!ready(streams...)) return;
  Wide<C::BITS> totals[C::LANES];
#pragma HLS array_partition variable=totals type=complete
  for (int lane = 0; lane < C::LANES; lane++) totals[lane] = field<typename C::Bias>(row.index(), lane);
  add_terms<C, 0>(typename C::Multipliers(), totals, row.index(), streams...);
  if (beat.next()) row.next();
}

}  // namespace qdf_hls
