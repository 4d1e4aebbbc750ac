// Reads a stream in another order: a transpose, a broadcast, or a pick along an axis.
//
// Each turn runs the LOOPS of `Loops`. Its row of `Turns` is twice the move that ends it, plus one if it gives zeros.
#pragma once

#include "qdf_ring.hpp"
#include "qdf_rom.hpp"

namespace qdf_hls {

template <class C>
struct GatherWalk {
  using Turns = typename C::Turns;
  typename C::Loops loops;
  Counter<Turns::ROWS> turn;
  UInt<Turns::BITS> entry = C::FIRST_TURN;  // read a step early, to hide the ROM's latency

  void arrive() {}
  bool may_step(bool window_arrived) const { return window_arrived; }
  bool outside(int) const { return int(entry) & 1; }

  int next() {
#pragma HLS inline
    const int ended = loops.next(), last_move = int(entry) >> 1;
    if (ended < C::LOOPS) return ended;
    turn.next();
    entry = field<Turns>(turn.index(), 0);
    return last_move;
  }
};

template <class C, class In, class Out>
void gather(hls::stream<In>& in, hls::stream<Out>& out) {
#pragma HLS pipeline II=1 style=flp
  walk_ring<C, GatherWalk<C>>(in, out);
}

}  // namespace qdf_hls
