// Sums, or if MAX, maxima.
#pragma once

#include "qdf_task.hpp"

namespace qdf_hls {

template <class C>
int64_t reduced(int64_t a, int64_t b) {
#pragma HLS inline
  return C::MAX ? (a > b ? a : b) : a + b;
}

// Reduces the taps of each beat.
template <class C, class In, class Out>
void combine(hls::stream<In>& in, hls::stream<Out>& out) {
#pragma HLS pipeline II=1 style=flp
  if (!ready(in, out)) return;
  const In x = in.read();
  Out y;
  for (int lane = 0; lane < Out::LANES; lane++) {
    y.lanes[lane] = x[lane];
    for (int tap = 1; tap < In::LANES / Out::LANES; tap++)
      y.lanes[lane] = reduced<C>(y[lane], x[tap * Out::LANES + lane]);
  }
  out.write(y);
}

// Reduces each whole tile of TILE_ROWS x TILE_COLUMNS pixels, in images of HEIGHT x WIDTH pixels of BEATS beats. It
// stores the running results of the tiles that are open, and no pixels.
template <class C, class In, class Out>
void pool(hls::stream<In>& in, hls::stream<Out>& out) {
#pragma HLS pipeline II=1 style=flp
  constexpr int OPEN_TILES = C::TILE_ROWS == 1 ? 1 : (C::WIDTH + C::TILE_COLUMNS - 1) / C::TILE_COLUMNS;
  enum { BEAT, COLUMN, ROW };
  static Out running[OPEN_TILES * C::BEATS];
#pragma HLS aggregate variable=running compact=bit
#pragma HLS dependence variable=running type=inter direction=RAW distance=2 dependent=true
  static Out latest;  // which the RAM cannot give back in the very next cycle
#pragma HLS aggregate variable=latest compact=bit
  static UInt<index_bits(OPEN_TILES * C::BEATS)> latest_address;
  static Nest<C::BEATS, C::WIDTH, C::HEIGHT> image;
#pragma HLS reset variable=image
  static Counter<C::TILE_COLUMNS> tile_column;
#pragma HLS reset variable=tile_column
  static Counter<C::TILE_ROWS> tile_row;
#pragma HLS reset variable=tile_row
  static Counter<OPEN_TILES> tile;
#pragma HLS reset variable=tile

  if (!ready(in, out)) return;
  const In x = in.read();
  const int address = tile.index() * C::BEATS + image.index(BEAT);
  Out y = address == int(latest_address) ? latest : running[address];
  for (int lane = 0; lane < Out::LANES; lane++)
    y.lanes[lane] = tile_column.first() && tile_row.first() ? x[lane] : reduced<C>(y[lane], x[lane]);
  running[address] = latest = y;
  latest_address = address;
  if (tile_column.last() && tile_row.last()) out.write(y);

  // Tiles that the image's edge cuts short never end, and their counters start over with the next row or image.
  const int ended = image.next();
  if (ended > BEAT && tile_column.next()) tile.next();
  if (ended > COLUMN) tile_column.restart(), tile.restart(), tile_row.next();
  if (ended > ROW) tile_row.restart();
}

}  // namespace qdf_hls
