// Streams frames through one partition of qdf_top, whose registers start with random contents.
//
//   testbench FOLDER FRAMES MODE PERIOD LATENCY (PORT BYTES BEATS)...
//
// Each port's beats are in FOLDER/PORT. From the expected PERIOD and LATENCY it knows when to give up. It prints the
// cycles per frame and the first frame's latency. MODE is one of:
//   plain    Sends the frames.
//   measure  Repeats them until the rate is steady.
//   stall    Pauses every port at random. First it sends one frame alone, and resets the design in the middle of more.
#include <algorithm>
#include <cstdio>
#include <fstream>
#include <functional>
#include <map>
#include <vector>

#include "port.hpp"

// When each frame ended on all the inputs, or on all the outputs.
struct Ends : std::vector<long> {
  void note(const std::vector<Port>& ports, long cycle) {
    if (std::all_of(ports.begin(), ports.end(), [&](const Port& port) { return port.frames() > size(); })) push_back(cycle);
  }
  long interval(size_t frames_ago = 0) const { return end()[-1 - frames_ago] - end()[-2 - frames_ago]; }
};

struct Bench {
  const size_t kept;
  const bool stalls;
  const long period, patience;
  std::vector<Port> inputs{}, outputs{};
  std::vector<Loader> loaders{};
  std::vector<Dram> drams{};
  std::mt19937 random{};
  Ends entered{}, left{};
  long cycle = 0, first_beat = -1, last_beat = 0;

  // One cycle is enough, but for the memory's side of an AXI4 port.
  void reset() {
    for (auto* side : {&inputs, &outputs})
      for (Port& port : *side) port.restart();
    for (Loader& loader : loaders) loader.restart();
    for (Dram& dram : drams) dram.restart();
    for (int i = 0; i < (drams.empty() ? 1 : 16); i++) design::clock(0, true), design::clock(1, true);
    for (const Port& port : outputs)
      if (*port.valid) fail(port.name + " is valid during reset");
    entered.clear(), left.clear(), cycle = last_beat = 0, first_beat = -1;
  }

  void step(size_t most_frames) {
    for (auto* side : {&inputs, &outputs})
      for (Port& port : *side) {
        if (stalls && port.moves) port.pause(cycle, period, random);
        port.drive(cycle, most_frames, random);
      }
    for (Loader& loader : loaders) loader.drive(stalls);
    for (Dram& dram : drams) dram.drive(stalls);
    design::clock(0, false);

    bool moved = false;
    for (Port& port : inputs) moved |= port.sample(kept);
    if (moved && first_beat < 0) first_beat = cycle;
    for (Port& port : outputs) {
      moved |= port.sample(kept);
      if (port.moved > most_frames * port.beats_per_frame) fail(port.name + " gave a beat after the last frame");
    }
    for (Loader& loader : loaders) moved |= loader.sample();
    for (Dram& dram : drams) dram.sample();
    design::clock(1, false);
    if (moved) last_beat = cycle, entered.note(inputs, cycle), left.note(outputs, cycle);
    cycle++;
  }

  void run(size_t most_frames, const std::function<bool()>& done) {
    for (; !done(); step(most_frames))
      if (cycle - last_beat > patience) fail("no beat has moved since cycle " + std::to_string(last_beat));
  }

  // With stalls, it waits to see that nothing follows.
  void send(size_t frames) {
    run(frames, [&] { return left.size() == frames && (!stalls || cycle - last_beat > period + 500); });
  }

  bool steady() const {
    return left.size() > 2 && entered.size() > 1 && left.interval() == left.interval(1) && left.interval() == entered.interval();
  }
};

int main(int argc, char** argv) {
  const std::string folder = argv[1], mode = argv[3];
  const size_t frames = std::stoul(argv[2]);
  const long period = std::stol(argv[4]), latency = std::stol(argv[5]);
  Bench bench{frames, mode == "stall", period, 4 * (period + latency) + 1000};

  std::map<std::string, Port> all;
  for (const Interface* port = design::start((folder + "/waveform.vcd").c_str()); port->name; port++) {
    if (port->kind == Interface::LOAD) bench.loaders.push_back({*port});
    else if (port->kind == Interface::DRAM) bench.drams.push_back({*port});
    else all.emplace(port->name, Port{*port});
  }
  for (auto& [name, port] : all) port.restart();
  for (int i = 6; i + 2 < argc; i += 3) {
    Port port = all.at(argv[i]);
    port.bytes = std::stoul(argv[i + 1]), port.beats_per_frame = std::stoul(argv[i + 2]);
    if (!port.last) port.beats = contents(folder + "/" + port.name);
    (port.last ? bench.outputs : bench.inputs).push_back(port);
  }

  bench.reset();
  std::vector<Port> alone;
  if (bench.stalls) {
    bench.send(1);
    alone = bench.outputs;
    const long interrupted = bench.cycle + 1 + bench.random() % (period + latency);
    bench.run(frames + 2, [&] { return bench.cycle == interrupted; });
    bench.reset();
  }
  const Ends& left = bench.left;
  if (mode != "measure") bench.send(frames);
  else bench.run(frames + 64, [&] { return left.size() == frames + 64 || (left.size() >= frames && bench.steady()); });

  for (size_t i = 0; i < alone.size(); i++)
    if (bench.outputs[i].beats.rfind(alone[i].beats, 0)) fail(alone[i].name + " differs for a frame sent alone, or after a reset");
  for (const Port& port : bench.outputs) std::ofstream(folder + "/" + port.name, std::ios::binary) << port.beats;
  design::stop();
  const size_t span = bench.steady() ? 1 : left.size() / 2;
  std::printf("%ld %ld\n", span ? (left.back() - left.end()[-1 - span] + span / 2) / span : 0, left.front() + 1 - bench.first_beat);
}
