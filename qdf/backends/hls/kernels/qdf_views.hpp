// Tables that are read out of the fields of another, since loaded tables have the layout of the Verilog's.
#pragma once

#include "qdf_integers.hpp"

namespace qdf_hls {

// The BITS bits from LOWEST up.
template <class Table, int LOWEST, int BITS, bool SIGNED>
struct Slice {
  static constexpr int ROWS = Table::ROWS, COLUMNS = Table::COLUMNS;

  static int64_t at(int row, int column) {
#pragma HLS inline
    return low_bits<BITS, SIGNED>(uint64_t(Table::at(row, column)) >> LOWEST);
  }
};

// Five ternary weights from each byte, in the code that the Verilog's qdf_trits describes.
template <class Table>
struct Trits {
  static constexpr int ROWS = Table::ROWS, COLUMNS = 5 * Table::COLUMNS;

  static int64_t at(int row, int column) {
#pragma HLS inline
    enum { MINUS_ONE = 2, ESCAPE = 3 };
    const int code = Table::at(row, column / 5), d = code >> 5 & 3, e = code >> 7;
    const bool moved = (code >> 2 & 7) == 7;
    const int a = code & 3, b = moved ? d : code >> 2 & 3, c = moved ? e : code >> 4 & 1;
    const int trits[] = {
        a == ESCAPE ? b : a,
        a == ESCAPE ? c : b,
        a == ESCAPE || b == ESCAPE ? MINUS_ONE : c,
        moved ? MINUS_ONE : d == ESCAPE ? e : d,
        moved || d == ESCAPE ? MINUS_ONE : e,
    };
    return trits[column % 5] >= MINUS_ONE ? -1 : trits[column % 5];
  }
};

}  // namespace qdf_hls
