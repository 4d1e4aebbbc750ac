// What is the same for every design, as one object to keep: it takes longer to compile than a small design does.
#include "testbench.cpp"
#include "verilated.cpp"
#include "verilated_threads.cpp"
#if VM_TRACE
#include "verilated_vcd_c.cpp"
#endif
