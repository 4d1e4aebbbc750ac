// Sends frames through a qdf_top with parallel ports. It takes the arguments of the testbench for streams.
//
//   testbench FOLDER FRAMES MODE PERIOD LATENCY (PORT BYTES BEATS)...
//
// A frame enters in every cycle, unless MODE is "stall", which leaves gaps at random, with noise on the data. Every
// frame must take as long as the first. It prints the cycles per frame and that latency.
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
  CData* valid;
  bool is_input;
  size_t bytes = 0, moved = 0;
  std::string frames = "";
};

int main(int argc, char** argv) {
  const std::string folder = argv[1], mode = argv[3];
  const size_t frames = std::stoul(argv[2]), sent = frames + (mode == "measure");  // a rate takes two
  const long patience = 4 * std::stol(argv[5]) + 100;

  VerilatedContext context;
  context.randReset(2);  // nothing may depend on a register that the reset leaves alone
  context.randSeed(1);
  Vtop top{&context};
  std::map<std::string, Port> ports;
#define INPUT(name) ports[#name] = {&top.name##_tdata, &top.name##_tvalid, true, 0, 0, contents(folder + "/" #name)};
#define OUTPUT(name) ports[#name] = {&top.name##_tdata, &top.name##_tvalid, false};
#include "ports.inc"
  for (int i = 6; i + 2 < argc; i += 3) ports.at(argv[i]).bytes = std::stoul(argv[i + 1]);

  Waveform waveform(top, folder + "/waveform.vcd");
  const auto clock = [&](bool level) { top.ap_clk = level, top.eval(), waveform.sample(); };
  top.ap_rst_n = 0;
  clock(0), clock(1);
  top.ap_rst_n = 1;

  std::mt19937 random;
  std::vector<long> entered;
  long latency = -1, last_left = 0;
  for (long cycle = 0; entered.size() < sent || cycle < entered.back() + patience; cycle++) {
    const bool enters = entered.size() < sent && (mode != "stall" || random() % 3);
    for (auto& [name, port] : ports) {
      if (!port.is_input) continue;
      char* data = static_cast<char*>(port.data);
      for (size_t i = 0; i < port.bytes; i++)
        data[i] = enters ? port.frames[entered.size() % frames * port.bytes + i] : random();
      *port.valid = enters;
    }
    if (enters) entered.push_back(cycle);
    clock(0);

    for (auto& [name, port] : ports) {
      if (port.is_input || !*port.valid) continue;
      if (port.moved == entered.size()) fail(name + " gave a frame that never entered");
      if (latency < 0) latency = cycle - entered[0];
      if (cycle - entered[port.moved] != latency) fail("the latency of " + name + " is not constant");
      if (port.moved++ < frames) port.frames.append(static_cast<char*>(port.data), port.bytes);
      last_left = cycle;
    }
    clock(1);
  }

  for (const auto& [name, port] : ports) {
    if (port.is_input) continue;
    if (port.moved < sent) fail(name + " lost a frame");
    std::ofstream(folder + "/" + name, std::ios::binary) << port.frames;
  }
  std::printf("%ld %ld\n", sent > 1 ? (last_left - latency - entered[0]) / long(sent - 1) : 0, latency);
}
