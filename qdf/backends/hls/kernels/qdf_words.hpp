// Tables that are not in the bitstream, and come as 64-bit words: once from the load port, or for ever from DRAM.
//
// A row of COLUMNS fields of BITS starts a new word, with field 0 in the low bits.
#pragma once

#include "qdf_task.hpp"

namespace qdf_hls {

using Word = Beat<Int<64>, 1>;

template <class Table>
struct ArrivingRow {
  static constexpr int WORDS = (Table::COLUMNS * Table::BITS + 63) / 64;

  // Whether the word completes the row, which `fields` then holds.
  template <class Field>
  static bool take(uint64_t word, Field (&fields)[Table::COLUMNS]) {
#pragma HLS inline
    static uint64_t words[WORDS];
#pragma HLS array_partition variable=words type=complete
    static Counter<WORDS> place;
#pragma HLS reset variable=place

    words[place.index()] = word;
    if (!place.next()) return false;
    for (int column = 0; column < Table::COLUMNS; column++) {
      const int first = column * Table::BITS / 64, shift = column * Table::BITS % 64;
      const uint64_t overhang = shift + Table::BITS > 64 ? words[first + 1] << (64 - shift) : 0;
      fields[column] = low_bits<Table::BITS, Table::SIGNED>(words[first] >> shift | overhang);
    }
    return true;
  }
};

// Gives each row as a beat.
template <class C, class Out>
void rows(hls::stream<Word>& in, hls::stream<Out>& out) {
#pragma HLS pipeline II=1 style=flp
  if (!ready(in, out)) return;
  Out y;
  if (ArrivingRow<C>::take(in.read()[0], y.lanes)) out.write(y);
}

// Gives the first WORDS words after a reset to one layer, and the rest to the later layers.
template <class C>
void deal(hls::stream<Word>& in, hls::stream<Word>& share, hls::stream<Word>& rest) {
#pragma HLS pipeline II=1 style=flp
  static Counter<C::WORDS + 1> dealt;
#pragma HLS reset variable=dealt

  if (in.empty() || (dealt.last() ? stalls(rest) : stalls(share))) return;
  const Word word = in.read();
  if (dealt.last()) {
    rest.write(word);
  } else {
    share.write(word);
    dealt.next();
  }
}

// A load also has corrections for the Verilog's arithmetic, after a layer's tables or in place of them.
template <class C>
void discard(hls::stream<Word>& in) {
#pragma HLS pipeline II=1 style=flp
  if (!in.empty()) in.read();
}

inline void store(List<>, int, uint64_t) {}

template <class Table, class... Later>
void store(List<Table, Later...>, int number, uint64_t word) {
#pragma HLS inline
  constexpr int WORDS = Table::ROWS * ArrivingRow<Table>::WORDS;
  static Counter<Table::ROWS> row;
#pragma HLS reset variable=row

  if (number >= WORDS) return store(List<Later...>(), number - WORDS, word);
  int64_t fields[Table::COLUMNS];
#pragma HLS array_partition variable=fields type=complete
  if (!ArrivingRow<Table>::take(word, fields)) return;
  for (int column = 0; column < Table::COLUMNS; column++) Table::at(row.index(), column) = fields[column];
  row.next();
}

// Whether a task has had its WORDS words since the reset. Until then, each call puts one into its `Tables`.
template <class C>
bool loaded(hls::stream<Word>& words) {
#pragma HLS inline
  static Counter<C::WORDS + 1> taken;
#pragma HLS reset variable=taken

  if (taken.last()) return true;
  if (words.empty()) return false;
  store(typename C::Tables(), taken.index(), words.read()[0]);
  taken.next();
  return false;
}

}  // namespace qdf_hls
