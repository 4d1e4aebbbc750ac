// Takes STEPS beats, each with the next row of `Weights`, and gives one beat of sums.
//
// Each lane of the result multiplies SIMD activations: the whole beat, or if DEPTHWISE, that lane of each tap. With
// BIPOLAR, a stored 0 is the weight -1.
#pragma once

#include "qdf_rom.hpp"
#include "qdf_task.hpp"

namespace qdf_hls {

template <class C, class In, class Out>
void matvec(hls::stream<In>& in, hls::stream<Out>& out) {
#pragma HLS pipeline II=1 style=flp
  using Sum = Wide<C::SUM_BITS>;
  static typename Out::Element sums[Out::LANES];
#pragma HLS array_partition variable=sums type=complete
  static Counter<C::STEPS> step;
#pragma HLS reset variable=step
  static Counter<C::Weights::ROWS> row;
#pragma HLS reset variable=row

  if (!ready(in, out)) return;
  const In x = in.read();
  Out y;
  for (int pe = 0; pe < Out::LANES; pe++) {
    Sum dot = 0;
    for (int lane = 0; lane < C::SIMD; lane++) {
      const Sum weight = field<typename C::Weights>(row.index(), pe * C::SIMD + lane);
      dot += (C::BIPOLAR ? 2 * weight - 1 : weight) * Sum(x[C::DEPTHWISE ? lane * Out::LANES + pe : lane]);
    }
    y.lanes[pe] = sums[pe] = dot + (step.first() ? 0 : Sum(sums[pe]));
  }
  row.next();
  if (step.next()) out.write(y);
}

}  // namespace qdf_hls
