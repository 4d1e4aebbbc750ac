// The Verilated top. With --trace-vcd it records every signal, two time steps to a cycle.
#include "design.hpp"

#include "Vtop.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
static VerilatedVcdC* waveform;
#endif

static Vtop* top;

const Interface* design::start(const char* waveform_path) {
  Verilated::randReset(2);
  Verilated::randSeed(1);
  top = new Vtop;
#if VM_TRACE
  Verilated::traceEverOn(true);
  top->trace(waveform = new VerilatedVcdC, 99);
  waveform->open(waveform_path);
#endif

#define STREAM(name) &top->name##_tdata, &top->name##_tvalid, &top->name##_tready
#define INPUT(name) {Interface::INPUT, #name, {STREAM(name)}},
#define VIDEO(name) {Interface::INPUT, #name, {STREAM(name), nullptr, &top->name##_tuser}},
#define OUTPUT(name) {Interface::OUTPUT, #name, {STREAM(name), &top->name##_tlast}},
#define LOAD(name) {Interface::LOAD, #name, {STREAM(name)}},
#define DRAM(name)                                                                                                  \
  {Interface::DRAM, #name, {&top->dram_base, &top->name##_araddr, &top->name##_rdata, &top->dram_enable,            \
    &top->name##_arlen, &top->name##_arsize, &top->name##_arburst, &top->name##_arvalid, &top->name##_arready,      \
    &top->name##_rresp, &top->name##_rlast, &top->name##_rvalid, &top->name##_rready}},
  static const Interface interfaces[] = {
#include "ports.inc"
      {}};
  return interfaces;
}

void design::clock(bool level, bool in_reset) {
  top->ap_clk = level, top->ap_rst_n = !in_reset;
  top->eval();
#if VM_TRACE
  waveform->dump(Verilated::time());
  Verilated::timeInc(1);
#endif
}

void design::stop() {
  top->final();
#if VM_TRACE
  waveform->close();
#endif
}
