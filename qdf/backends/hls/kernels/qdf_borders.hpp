// Counts the rows of a table that holds the inside of an image once.
#pragma once

#include "qdf_integers.hpp"

namespace qdf_hls {

// Of COUNT places, the one at FIRST also serves the next REPEATS.
template <int COUNT, int FIRST, int REPEATS>
struct Plateau : Counter<COUNT> {
  int stored() const {
#pragma HLS inline
    const int place = this->index();
    return place <= FIRST ? place : place <= FIRST + REPEATS ? FIRST : place - REPEATS;
  }
};

// Each pixel has BEATS rows.
template <int BEATS, int COLUMNS, int FIRST_COLUMN, int SAME_COLUMNS, int LINES, int FIRST_LINE, int SAME_LINES>
struct BorderRow {
  Counter<BEATS> beat;
  Plateau<COLUMNS, FIRST_COLUMN, SAME_COLUMNS> column;
  Plateau<LINES, FIRST_LINE, SAME_LINES> line;

  int index() const {
#pragma HLS inline
    return (line.stored() * (COLUMNS - SAME_COLUMNS) + column.stored()) * BEATS + beat.index();
  }

  void next() {
#pragma HLS inline
    if (beat.next() && column.next()) line.next();
  }
};

}  // namespace qdf_hls
