// Gives floor(sqrt(x * 2^SHIFT)) if ROOT, and floor(2^SHIFT / x) if not, for x = max(input, LEAST). It must fit BITS.
//
// Each round finds one bit. Each of STAGES units does ROUNDS rounds and then hands on, so it takes a beat in ROUNDS.
#pragma once

#include "qdf_task.hpp"

namespace qdf_hls {

template <class C>
struct Digits {
  using Word = Wide<C::WORD_BITS>;
  Int<C::WORD_BITS> operand, rest;  // a division's remainder is held doubled
  UInt<C::BITS> found;

  void start(int64_t input) {
#pragma HLS inline
    const Word x = input < C::LEAST ? int64_t(C::LEAST) : input;
    operand = x << (C::ROOT ? C::SHIFT : 0);
    rest = Word(!C::ROOT) << (C::ROOT ? 0 : C::SHIFT + 1 - C::BITS);
    found = 0;
  }

  // A root takes in its operand two bits at a time, from the top.
  void find_bit() {
#pragma HLS inline
    constexpr int TOP = C::ROOT ? 2 * C::BITS - 2 : 0;
    const Word pair = Word(operand) >> TOP;
    const Word minuend = C::ROOT ? Word(4 * Word(rest) + pair) : Word(rest);
    const Word trial = C::ROOT ? Word(4 * Word(int64_t(found)) + 1) : Word(operand);
    const bool fits = minuend >= trial;
    rest = (fits ? Word(minuend - trial) : minuend) << (C::ROOT ? 0 : 1);
    found = 2 * int64_t(found) + fits;
    if (C::ROOT) operand = Word(Word(operand) - (pair << TOP)) << 2;
  }
};

template <class C, class In, class Out>
void recurrence(hls::stream<In>& in, hls::stream<Out>& out) {
#pragma HLS pipeline II=1 style=flp
  static Digits<C> units[C::STAGES];
#pragma HLS array_partition variable=units type=complete
  static bool busy[C::STAGES];
#pragma HLS array_partition variable=busy type=complete
#pragma HLS reset variable=busy
  static Counter<C::ROUNDS> rounds[C::STAGES];
#pragma HLS array_partition variable=rounds type=complete
#pragma HLS reset variable=rounds

  if (stalls(out)) return;
  if (!busy[0] && !in.empty()) units[0].start(in.read()[0]), busy[0] = true;
  for (int unit = C::STAGES - 1; unit >= 0; unit--) {
    if (!busy[unit]) continue;
    if (unit * C::ROUNDS + rounds[unit].index() < C::BITS) units[unit].find_bit();
    if (!rounds[unit].next()) continue;
    busy[unit] = false;
    if (unit + 1 < C::STAGES) {
      units[unit + 1] = units[unit], busy[unit + 1] = true;
    } else {
      Out y;
      y.lanes[0] = int64_t(units[unit].found);
      out.write(y);
    }
  }
}

}  // namespace qdf_hls
