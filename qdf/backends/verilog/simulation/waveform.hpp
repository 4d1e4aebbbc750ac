// Records every signal in a VCD file, two time steps to a cycle, if Verilator was given --trace-vcd.
#pragma once
#include <string>

#include "Vtop.h"

#if VM_TRACE
#include "verilated_vcd_c.h"

struct Waveform {
  VerilatedVcdC file;
  uint64_t time = 0;

  Waveform(Vtop& top, const std::string& path) {
    top.contextp()->traceEverOn(true);
    top.trace(&file, 99);
    file.open(path.c_str());
  }
  void sample() { file.dump(time++); }
};
#else
struct Waveform {
  Waveform(Vtop&, const std::string&) {}
  void sample() {}
};
#endif
