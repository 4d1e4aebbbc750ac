// Stands in for AMD's header of this name, with only what the ports use.
#pragma once

#include <ap_int.h>

#define AXIS_ENABLE_DATA 0b00000001
#define AXIS_ENABLE_LAST 0b00010000
#define AXIS_ENABLE_USER 0b01000000

namespace hls {

template <class T, int USER_BITS, int ID_BITS, int DEST_BITS, int SIGNALS>
struct axis {
  T data;
  ap_uint<1> user, last;
};

}  // namespace hls
