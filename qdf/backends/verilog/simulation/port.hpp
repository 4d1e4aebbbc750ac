// One AXI-Stream port of the design, as the test bench drives it or takes from it, with the protocol's rules checked.
#pragma once
#include <cstring>
#include <random>
#include <string>

#include "weights.hpp"

struct Port {
  Interface port;
  void* data = port.signals[0];
  uint8_t *valid = port.signal(1), *ready = port.signal(2), *last = port.signal(3), *user = port.signal(4);
  std::string name = port.name, beats = "", stalled = "";
  size_t bytes = 0, beats_per_frame = 0, moved = 0;
  long paused_until = 0;
  bool moves = false;

  size_t frames() const { return moved / beats_per_frame; }

  void restart() {
    *(last ? ready : valid) = moves = moved = paused_until = 0;
    stalled.clear();
    if (last) beats.clear();
  }

  // After a beat: often briefly, and now and then for up to two frames.
  void pause(long cycle, long period, std::mt19937& random) {
    const bool long_pause = random() % (2 * beats_per_frame) == 0;
    paused_until = cycle + (long_pause ? random() % (2 * period) : random() % 3 ? 0 : 1 + random() % 3);
  }

  // An input that has no beat shows noise.
  void drive(long cycle, size_t most_frames, std::mt19937& random) {
    if (last) *ready = cycle >= paused_until;
    if (last || (*valid && !moves)) return;
    *valid = frames() < most_frames && cycle >= paused_until;
    if (*valid) std::memcpy(data, &beats[moved * bytes % beats.size()], bytes);
    else std::memset(data, random(), bytes);
    if (user) *user = moved % beats_per_frame == 0;
  }

  // An output keeps the beats of its first `kept` frames.
  bool sample(size_t kept) {
    moves = *valid && *ready;
    if (!last) return moved += moves, moves;
    if (!stalled.empty() && (!*valid || std::memcmp(stalled.data(), data, bytes)))
      fail(name + " changed a beat before it was taken");
    stalled.assign(static_cast<char*>(data), *valid && !*ready ? bytes : 0);
    if (moves && frames() < kept) beats.append(static_cast<char*>(data), bytes);
    if (moves && *last != (++moved % beats_per_frame == 0)) fail(name + "_tlast does not mark the frame's last beat");
    return moves;
  }
};
