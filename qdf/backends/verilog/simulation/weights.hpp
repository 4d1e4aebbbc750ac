// What brings a design the weights that are not in its bitstream. The simulation runs in rtl/.
//
// Each cycle, `drive` sets the inputs before the clock falls, and `sample` sees what moves at its rise.
#pragma once
#include <cstdio>
#include <cstring>
#include <deque>
#include <fstream>
#include <iterator>
#include <random>
#include <string>

#include "design.hpp"

[[noreturn]] inline void fail(const std::string& problem) {
  std::fprintf(stderr, "%s\n", problem.c_str());
  design::stop();
  std::exit(1);
}

inline std::string contents(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) fail("cannot read " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

struct Loader {
  Interface port;
  uint64_t* data = port.signal<uint64_t>(0);
  uint8_t *valid = port.signal(1), *ready = port.signal(2);
  std::string words = contents("../weights/load.bin");
  size_t sent = 0;
  bool waits = false;
  std::mt19937 random{};

  void restart() { *valid = waits = sent = 0; }

  void drive(bool stalls) {
    *valid = sent < words.size() && (waits || !stalls || random() % 3);
    if (*valid) std::memcpy(data, &words[sent], 8);
  }

  bool sample() {
    waits = *valid && !*ready;
    if (*valid && *ready) sent += 8;
    return *valid && *ready;
  }
};

// An AXI4 memory with a random latency, which checks the master against the protocol's rules.
struct Dram {
  static constexpr uint64_t BASE = 0x8'7654'3000;

  Interface port;
  uint64_t *base = port.signal<uint64_t>(0), *araddr = port.signal<uint64_t>(1), *rdata = port.signal<uint64_t>(2);
  uint8_t *enable = port.signal(3), *arlen = port.signal(4), *arsize = port.signal(5), *arburst = port.signal(6);
  uint8_t *arvalid = port.signal(7), *arready = port.signal(8), *rresp = port.signal(9), *rlast = port.signal(10);
  uint8_t *rvalid = port.signal(11), *rready = port.signal(12);
  std::string words = contents("../weights/dram.bin");
  struct Burst {
    uint64_t address;
    long beats, due;
    bool operator!=(const Burst& other) const { return address != other.address || beats != other.beats; }
  } offered{};
  std::deque<Burst> bursts{};
  long cycle = 0, latency = 0;
  std::mt19937 random{};

  void restart() { *base = BASE, *enable = 1, *rvalid = *arready = 0, offered = {}, bursts.clear(); }

  void drive(bool stalls) {
    latency = 20 + random() % (stalls && random() % 8 == 0 ? 600 : 100);
    *arready = random() % 4 != 0, *rresp = 0;
    *rvalid = !bursts.empty() && cycle >= bursts.front().due && random() % (stalls ? 2 : 8);
    if (*rvalid) std::memcpy(rdata, &words[bursts.front().address - BASE], 8), *rlast = bursts.front().beats == 1;
  }

  void sample() {
    const Burst asked{*araddr, *arlen + 1, ++cycle + latency};
    if (offered.beats && (!*arvalid || asked != offered)) fail("a read request changed before it was taken");
    offered = *arvalid && !*arready ? asked : Burst{};
    if (*arvalid && *arready) {
      const uint64_t last = asked.address + 8 * asked.beats - 1;
      if (*arsize != 3 || *arburst != 1 || asked.address % 8) fail("a burst is not of aligned, rising 64-bit words");
      if (asked.address >> 12 != last >> 12) fail("a burst crosses a 4 KiB boundary");
      if (asked.address < BASE || last >= BASE + words.size()) fail("a burst reads outside weights/dram.bin");
      bursts.push_back(asked);
    }
    if (*rvalid && !*rready) fail("a master has asked for more than it can take");
    if (*rvalid && (bursts.front().address += 8, --bursts.front().beats == 0)) bursts.pop_front();
  }
};
