// Gives a * b >> DROP, for an element of each input.
#pragma once

#include "qdf_task.hpp"

namespace qdf_hls {

template <class C, class Left, class Right, class Out>
void product(hls::stream<Left>& left, hls::stream<Right>& right, hls::stream<Out>& out) {
#pragma HLS pipeline II=1 style=flp
  using Product = Wide<C::BITS>;
  if (!ready(left, right, out)) return;
  const Left a = left.read();
  const Right b = right.read();
  Out y;
  for (int lane = 0; lane < Out::LANES; lane++)
    y.lanes[lane] = to_int64(Product(Product(a[lane]) * Product(b[lane]) >> C::DROP));
  out.write(y);
}

}  // namespace qdf_hls
