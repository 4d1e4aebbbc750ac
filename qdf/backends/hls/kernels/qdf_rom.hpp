// Reads the tables of constants.
//
// A table of ROWS x COLUMNS fields of BITS is packed into 64-bit words, which compilers read far faster than one
// literal for each field. Each bank of words is a ROM of its own that holds BANK_COLUMNS columns, ROWS_PER_WORD rows to
// a word. In one cycle, a task reads one row of each bank.
#pragma once

#include "qdf_integers.hpp"

namespace qdf_hls {

template <class Table>
int64_t stored_field(int row, int column) {
#pragma HLS inline
  const uint64_t word = Table::word(unsigned(row) / Table::ROWS_PER_WORD, column / Table::BANK_COLUMNS);
  const int place = unsigned(row) % Table::ROWS_PER_WORD * Table::BANK_COLUMNS + column % Table::BANK_COLUMNS;
  return low_bits<Table::BITS, Table::SIGNED>(word >> place * Table::BITS);
}

#ifndef QDF_EXACT_WIDTHS
// Simulation unpacks each table once, as the program starts.
template <class Table>
struct Unpacked {
  Int<Table::BITS + !Table::SIGNED> fields[Table::ROWS][Table::COLUMNS];

  Unpacked() {
    for (int row = 0; row < Table::ROWS; row++)
      for (int column = 0; column < Table::COLUMNS; column++) fields[row][column] = stored_field<Table>(row, column);
  }
};

template <class Table>
const Unpacked<Table> unpacked;
#endif

template <class Table>
int64_t rom_field(int row, int column) {
#pragma HLS inline
#ifdef QDF_EXACT_WIDTHS
  return stored_field<Table>(row, column);
#else
  return unpacked<Table>.fields[row][column];
#endif
}

// Of a ROM, or of any other table with ROWS, COLUMNS and `at`. A table of one column serves every lane.
template <class Table>
int64_t field(int row, int lane) {
#pragma HLS inline
  return Table::at(row, Table::COLUMNS == 1 ? 0 : lane);
}

}  // namespace qdf_hls
