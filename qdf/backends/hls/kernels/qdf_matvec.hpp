// Takes STEPS beats, each with the next row of weights, and gives one beat of sums.
//
// Each lane of the result multiplies SIMD activations: the whole beat, or if DEPTHWISE, that lane of each tap. With
// BIPOLAR, a stored 0 is the weight -1.
#pragma once

#include "qdf_rom.hpp"
#include "qdf_views.hpp"
#include "qdf_words.hpp"

namespace qdf_hls {

template <class C, class In, class Row, class Out>
void accumulate(const In& x, const Row& weights, hls::stream<Out>& out) {
#pragma HLS inline
  using Sum = Wide<C::SUM_BITS>;
  static typename Out::Element sums[Out::LANES];
#pragma HLS array_partition variable=sums type=complete
  static Counter<C::STEPS> step;
#pragma HLS reset variable=step

  Out y;
  for (int pe = 0; pe < Out::LANES; pe++) {
    Sum dot = 0;
    for (int lane = 0; lane < C::SIMD; lane++) {
      const Sum weight = weights[pe * C::SIMD + lane];
      dot += (C::BIPOLAR ? 2 * weight - 1 : weight) * Sum(x[C::DEPTHWISE ? lane * Out::LANES + pe : lane]);
    }
    y.lanes[pe] = sums[pe] = dot + (step.first() ? 0 : Sum(sums[pe]));
  }
  if (step.next()) out.write(y);
}

template <class Table>
struct RowOf : Counter<Table::ROWS> {
  int64_t operator[](int column) const { return field<Table>(this->index(), column); }
};

template <class C, class In, class Out>
void multiply_by_table(hls::stream<In>& in, hls::stream<Out>& out) {
#pragma HLS inline
  static RowOf<typename C::Weights> row;
#pragma HLS reset variable=row

  if (!ready(in, out)) return;
  accumulate<C>(in.read(), row, out);
  row.next();
}

template <class C, class In, class Out>
void matvec(hls::stream<In>& in, hls::stream<Out>& out) {
#pragma HLS pipeline II=1 style=flp
  multiply_by_table<C>(in, out);
}

template <class C, class In, class Out>
void loaded_matvec(hls::stream<In>& in, hls::stream<Word>& words, hls::stream<Out>& out) {
#pragma HLS pipeline II=1 style=flp
  if (loaded<C>(words)) multiply_by_table<C>(in, out);
}

template <class C, class In, class Row, class Out>
void streamed_matvec(hls::stream<In>& in, hls::stream<Row>& weights, hls::stream<Out>& out) {
#pragma HLS pipeline II=1 style=flp
  if (ready(in, weights, out)) accumulate<C>(in.read(), weights.read(), out);
}

}  // namespace qdf_hls
