// Stands in for AMD's header of this name. Unlike AMD's model, a stream holds no more than its declared depth.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace hls {

// What the simulator sees of a stream.
struct channel {
  const char* name;
  size_t depth;  // 0 for no limit, as at a port
  size_t held = 0, most_held = 0, written = 0;

  bool empty() const { return held == 0; }
  bool full() const { return depth && held == depth; }
  size_t size() const { return held; }

  static std::vector<const channel*>& bounded() {
    static std::vector<const channel*> all;
    return all;
  }

 protected:
  channel(const char* name, size_t depth) : name(name), depth(depth) {
    if (depth) bounded().push_back(this);
  }
  channel(const channel&) = delete;

  // C cannot wait, so a task has to ask before it reads or writes.
  [[noreturn]] void fail(const char* problem) const {
    std::fprintf(stderr, "%s is %s\n", name, problem);
    std::exit(1);
  }
};

template <class T, int DEPTH = 0>
class stream;

template <class T>
class stream<T, 0> : public channel {
  std::vector<T> places;
  size_t front = 0, back = 0;

  // Doubles a buffer that has no place left.
  __attribute__((noinline)) void grow() {
    std::rotate(places.begin(), places.begin() + front, places.end());
    front = 0, back = held;
    places.resize(2 * held);
  }

 public:
  explicit stream(const char* name = "a port", size_t depth = 0) : channel(name, depth), places(depth ? depth : 1) {}

  T read() {
    if (empty()) fail("read while empty");
    const T& beat = places[front];
    if (++front == places.size()) front = 0;
    held--;
    return beat;
  }

  void write(const T& beat) {
    if (full()) fail("written while full");
    if (held == places.size()) grow();
    places[back] = beat;
    if (++back == places.size()) back = 0;
    most_held = std::max(most_held, ++held);
    written++;
  }

  bool write_nb(const T& beat) { return !full() && (write(beat), true); }
};

template <class T, int DEPTH>
class stream : public stream<T, 0> {
 public:
  explicit stream(const char* name) : stream<T, 0>(name, DEPTH) {}
};

}  // namespace hls
