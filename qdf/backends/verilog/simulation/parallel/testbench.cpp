// Sends frames through a top with parallel ports. It takes the arguments of the testbench for streams.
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

#include "design.hpp"
#include "weights.hpp"

struct Port {
  void* data;
  uint8_t* valid;
  bool is_input;
  size_t bytes = 0, moved = 0;
  std::string frames = "";
};

int main(int argc, char** argv) {
  const std::string folder = argv[1], mode = argv[3];
  const size_t frames = std::stoul(argv[2]), sent = frames + (mode == "measure");  // a rate takes two
  const long patience = 4 * std::stol(argv[5]) + 100;

  std::map<std::string, Port> ports;
  for (const Interface* port = design::start((folder + "/waveform.vcd").c_str()); port->name; port++)
    ports[port->name] = {port->signals[0], port->signal(1), port->kind == Interface::INPUT};
  for (int i = 6; i + 2 < argc; i += 3) {
    Port& port = ports.at(argv[i]);
    port.bytes = std::stoul(argv[i + 1]);
    if (port.is_input) port.frames = contents(folder + "/" + argv[i]);
  }
  design::clock(0, true), design::clock(1, true);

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
    design::clock(0, false);

    for (auto& [name, port] : ports) {
      if (port.is_input || !*port.valid) continue;
      if (port.moved == entered.size()) fail(name + " gave a frame that never entered");
      if (latency < 0) latency = cycle - entered[0];
      if (cycle - entered[port.moved] != latency) fail("the latency of " + name + " is not constant");
      if (port.moved++ < frames) port.frames.append(static_cast<char*>(port.data), port.bytes);
      last_left = cycle;
    }
    design::clock(1, false);
  }

  for (const auto& [name, port] : ports) {
    if (port.is_input) continue;
    if (port.moved < sent) fail(name + " lost a frame");
    std::ofstream(folder + "/" + name, std::ios::binary) << port.frames;
  }
  design::stop();
  std::printf("%ld %ld\n", sent > 1 ? (last_left - latency - entered[0]) / long(sent - 1) : 0, latency);
}
