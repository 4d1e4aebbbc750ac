// Slides a window over images of HEIGHT x WIDTH pixels. Places outside the image read as FILL.
//
// `Loops` runs over the beats of a group's channels, the kernel's columns and rows, the group's passes, the groups, and
// the output's columns and rows. A beat holds TAPS taps, in rows of TAP_COLUMNS.
#pragma once

#include "qdf_ring.hpp"

namespace qdf_hls {

template <class C>
struct WindowWalk {
  enum { KERNEL_COLUMN = 1, KERNEL_ROW = 2, COLUMN = 5, ROW = 6, LOOPS = 7 };
  typename C::Loops loops;
  Counter<C::IMAGE_BEATS> arrived;
  Int<C::LEAD_BITS + 1> whole = 0;  // images that have arrived, less those that have left

  void arrive() {
#pragma HLS inline
    if (arrived.next()) whole += 1;
  }

  // A window that overhangs its image must not wait for the next, nor may one of padding alone run ahead of its own.
  bool may_step(bool window_arrived) const {
#pragma HLS inline
    return int(whole) > 0 || (window_arrived && int(whole) == 0 && !arrived.first());
  }

  bool outside(int tap) const {
#pragma HLS inline
    const int kernel_row = loops.index(KERNEL_ROW) * (C::TAPS / C::TAP_COLUMNS) + tap / C::TAP_COLUMNS;
    const int kernel_column = loops.index(KERNEL_COLUMN) * C::TAP_COLUMNS + tap % C::TAP_COLUMNS;
    const int row = loops.index(ROW) * C::ROW_STRIDE + kernel_row * C::ROW_DILATION - C::TOP;
    const int column = loops.index(COLUMN) * C::COLUMN_STRIDE + kernel_column * C::COLUMN_DILATION - C::LEFT;
    return row < 0 || row >= C::HEIGHT || column < 0 || column >= C::WIDTH;
  }

  int next() {
#pragma HLS inline
    const int ended = loops.next();
    if (ended == LOOPS) whole -= 1;
    return ended;
  }
};

template <class C, class In, class Out>
void window(hls::stream<In>& in, hls::stream<Out>& out) {
#pragma HLS pipeline II=1 style=flp
  walk_ring<C, WindowWalk<C>>(in, out);
}

}  // namespace qdf_hls
