// All that the test bench knows of a design, so that it is compiled once for all of them.
#pragma once
#include <cstdint>

struct Interface {
  enum { INPUT, OUTPUT, LOAD, DRAM } kind;
  const char* name;
  // A stream's tdata, tvalid, tready, tlast and tuser, as far as it has them. For DRAM, the order is `Dram`'s.
  void* signals[13];

  template <class Word = uint8_t>
  Word* signal(int place) const { return static_cast<Word*>(signals[place]); }
};

namespace design {

// Its registers start with random contents. The list ends in an interface with no name.
const Interface* start(const char* waveform_path);
void clock(bool level, bool in_reset);
void stop();

}  // namespace design
