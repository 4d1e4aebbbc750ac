// Streams frames through one partition of qdf_top.
//
//   testbench FOLDER FRAMES MODE PERIOD LATENCY (PORT BYTES BEATS)...
//
// Each port's beats are in FOLDER/PORT. MODE is "plain"; "measure", which repeats the frames until the rate is steady;
// or "stall", which pauses every port at random and checks that nothing follows the last frame. From the expected
// PERIOD and LATENCY it knows when to give up. It prints the cycles per frame and the first frame's latency.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "Vtop.h"
#include "waveform.hpp"
#include "weights.hpp"

struct Port {
  void* data;
  CData *valid, *ready, *last, *user = nullptr;  // only outputs have `last`, and only a camera's port has `user`
  std::string name = "", beats = "";
  size_t bytes = 0, beats_per_frame = 0, moved = 0;
  long paused_until = 0;
  bool moves = false;

  size_t frames() const { return moved / beats_per_frame; }
};

// When each frame ended on all the inputs, or on all the outputs.
struct Ends : std::vector<long> {
  void note(const std::vector<Port>& ports, long cycle) {
    if (std::all_of(ports.begin(), ports.end(), [&](const Port& port) { return port.frames() > size(); })) push_back(cycle);
  }
  long interval(size_t frames_ago = 0) const { return end()[-1 - frames_ago] - end()[-2 - frames_ago]; }
};

int main(int argc, char** argv) {
  const std::string folder = argv[1], mode = argv[3];
  const size_t frames = std::stoul(argv[2]), most_frames = mode == "measure" ? frames + 64 : frames;
  const long period = std::stol(argv[4]), patience = 4 * (period + std::stol(argv[5])) + 1000;

  VerilatedContext context;
  context.randReset(2);  // nothing may depend on a register that the reset leaves alone
  context.randSeed(1);
  Vtop top{&context};
  std::map<std::string, Port> all;
  std::vector<Loader> loaders;
  std::vector<Dram> drams;
#define STREAM(name) &top.name##_tdata, &top.name##_tvalid, &top.name##_tready
#define INPUT(name) all[#name] = {STREAM(name), nullptr};
#define VIDEO(name) all[#name] = {STREAM(name), nullptr, &top.name##_tuser};
#define OUTPUT(name) all[#name] = {STREAM(name), &top.name##_tlast};
#define LOAD(name) loaders.push_back({STREAM(name)});
#define DRAM(name) drams.push_back(DRAM_PORT(top, name)), top.dram_base = Dram::BASE, top.dram_enable = 1;
#include "ports.inc"
  for (auto& [name, port] : all) *(port.last ? port.ready : port.valid) = 0;

  std::vector<Port> inputs, outputs;
  for (int i = 6; i + 2 < argc; i += 3) {
    Port port = all.at(argv[i]);
    port.name = argv[i], port.bytes = std::stoul(argv[i + 1]), port.beats_per_frame = std::stoul(argv[i + 2]);
    if (!port.last) port.beats = contents(folder + "/" + port.name);
    (port.last ? outputs : inputs).push_back(port);
  }

  Waveform waveform(top, folder + "/waveform.vcd");
  const auto clock = [&](bool level) { top.ap_clk = level, top.eval(), waveform.sample(); };
  top.ap_rst_n = 0;
  for (int i = 0; i < 2; i++) clock(0), clock(1);
  top.ap_rst_n = 1;

  std::mt19937 random;
  const auto pauses = [&](Port& port, long cycle) {
    if (mode == "stall" && port.moves) {  // after a beat: often briefly, and now and then for up to two frames
      const bool long_pause = random() % (2 * port.beats_per_frame) == 0;
      port.paused_until = cycle + (long_pause ? random() % (2 * period) : random() % 3 ? 0 : 1 + random() % 3);
    }
    return cycle < port.paused_until;
  };

  Ends entered, left;
  long first_beat = -1;
  const auto steady = [&] {
    return left.size() > 2 && entered.size() > 1 && left.interval() == left.interval(1) && left.interval() == entered.interval();
  };
  for (long cycle = 0, last_beat = 0;; cycle++) {
    for (Port& port : inputs)
      if (port.moves || !*port.valid) {
        *port.valid = port.frames() < most_frames && !pauses(port, cycle);
        std::memcpy(port.data, &port.beats[port.moved * port.bytes % port.beats.size()], port.bytes);
        if (port.user) *port.user = port.moved % port.beats_per_frame == 0;
      }
    for (Port& port : outputs) *port.ready = !pauses(port, cycle);
    for (Loader& loader : loaders) loader.drive(mode == "stall");
    for (Dram& dram : drams) dram.drive(mode == "stall");
    clock(0);

    bool moved = false;
    for (Loader& loader : loaders) moved |= loader.sample();
    for (Dram& dram : drams) dram.sample();
    if (first_beat < 0 && std::any_of(inputs.begin(), inputs.end(), [](Port& port) { return *port.valid && *port.ready; }))
      first_beat = cycle;
    for (auto* side : {&inputs, &outputs})
      for (Port& port : *side) {
        if (!(port.moves = *port.valid && *port.ready)) continue;
        if (port.last && port.frames() == most_frames) fail(port.name + " gave a beat after the last frame");
        if (port.last && port.frames() < frames) port.beats.append(static_cast<char*>(port.data), port.bytes);
        const bool ends_frame = ++port.moved % port.beats_per_frame == 0;
        if (port.last && *port.last != ends_frame) fail(port.name + "_tlast does not mark the frame's last beat");
        moved = true;
      }
    clock(1);

    if (moved) last_beat = cycle, entered.note(inputs, cycle), left.note(outputs, cycle);
    const long idle = cycle - last_beat;
    if (mode == "measure" ? left.size() == most_frames || (left.size() >= frames && steady())
                          : left.size() == frames && (mode == "plain" || idle > period + 500))
      break;
    if (idle > patience) fail("no beat has moved since cycle " + std::to_string(last_beat));
  }

  for (const Port& port : outputs) std::ofstream(folder + "/" + port.name, std::ios::binary) << port.beats;
  const size_t span = steady() ? 1 : left.size() / 2;
  std::printf("%ld %ld\n", span ? (left.back() - left.end()[-1 - span] + span / 2) / span : 0, left.front() + 1 - first_beat);
}
