// Streams frames through one partition of qdf_top. A call of the top gives every task one step.
//
//   simulator FOLDER FRAMES MODE (PORT BYTES BEATS)...
//
// Each port's beats are in FOLDER/PORT. MODE is "plain", or "stall", which pauses every port at random. It prints
// "done" or "deadlock" and the number of calls, and then for each stream its name, depth, fill, and highest fill.
// It runs in the build folder, where it finds the files of weights.
#include <fstream>
#include <functional>
#include <iterator>
#include <map>
#include <random>
#include <string>

#include "qdf_top.hpp"

// More calls than any task makes without moving a beat.
constexpr long PATIENCE = 1024;

struct Port {
  bool is_input;
  std::function<bool(Port&)> move_beat;
  std::string name = "", beats = "";
  size_t bytes = 0, beats_per_frame = 0, moved = 0;
  bool repeats = false;
  long paused_until = 0;
};

[[noreturn]] void fail(const std::string& problem) {
  std::fprintf(stderr, "%s\n", problem.c_str());
  std::exit(1);
}

std::string contents(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

template <int WIDTH>
bool take_beat(Port& port, ap_uint<WIDTH>& word) {
  if (port.moved * port.bytes == port.beats.size()) return false;
  word = 0;
  for (int i = 0; i < WIDTH / 8; i++) word.range(8 * i + 7, 8 * i) = uint8_t(port.beats[port.moved * port.bytes + i]);
  if (++port.moved == port.beats_per_frame && port.repeats) port.moved = 0;
  return true;
}

template <int WIDTH>
bool move_beat(Port& port, hls::stream<qdf_hls::Input<WIDTH>>& stream) {
  if (stream.full()) return false;
  qdf_hls::Input<WIDTH> beat;
  return take_beat(port, beat) && stream.write_nb(beat);
}

template <int WIDTH>
bool move_beat(Port& port, hls::stream<qdf_hls::Video<WIDTH>>& stream) {
  if (stream.full()) return false;
  qdf_hls::Video<WIDTH> beat;
  beat.user = port.moved % port.beats_per_frame == 0;
  return take_beat(port, beat.data) && stream.write_nb(beat);
}

template <int WIDTH>
bool move_beat(Port& port, hls::stream<qdf_hls::Output<WIDTH>>& stream) {
  if (stream.empty()) return false;
  const qdf_hls::Output<WIDTH> beat = stream.read();
  for (int i = 0; i < WIDTH / 8; i++) port.beats += char(beat.data.range(8 * i + 7, 8 * i).to_uint());
  if (bool(beat.last) != (++port.moved % port.beats_per_frame == 0))
    fail(port.name + "'s TLAST does not mark the frame's last beat");
  return true;
}

Port with_weights(Port port, const std::string& path, size_t start, size_t words, bool repeats) {
  const std::string file = contents(path);
  port.bytes = 8, port.beats_per_frame = words, port.repeats = repeats;
  if (file.size() < start + words * port.bytes) fail(path + " is missing or too short");
  port.beats = file.substr(start, words * port.bytes);
  return port;
}

size_t beats_written() {
  size_t total = 0;
  for (const hls::channel* stream : hls::channel::bounded()) total += stream->written;
  return total;
}

#define PORT(name, Kind, width) hls::stream<qdf_hls::Kind<width>, 1> name(#name);
#include "ports.inc"
#undef PORT

int main(int argc, char** argv) {
  const std::string folder = argv[1];
  const size_t frames = std::stoul(argv[2]);
  const bool stalls = argv[3] == std::string("stall");
#define PORT(name, Kind, width) \
  {#name, {#Kind != std::string("Output"), [](Port& port) { return move_beat<width>(port, name); }}},
  const std::map<std::string, Port> all = {
#include "ports.inc"
  };

  std::vector<Port> ports;
  for (int i = 4; i + 2 < argc; i += 3) {
    Port port = all.at(argv[i]);
    port.name = argv[i], port.bytes = std::stoul(argv[i + 1]), port.beats_per_frame = std::stoul(argv[i + 2]);
    port.beats = contents(folder + "/" + port.name);
    ports.push_back(port);
  }
  const size_t frame_ports = ports.size();
#define WEIGHTS(name, ...) ports.push_back(with_weights(all.at(#name), __VA_ARGS__));
  ALL_WEIGHTS

  // It runs until all is still, so that a beat too many shows too.
  std::mt19937 random;
  long last_beat = 0, last_pause = 0;
  for (size_t call = 0, written = -1; written != beats_written() || last_pause + PATIENCE > long(call);) {
    written = beats_written();
    for (const size_t end = call + PATIENCE; call < end; call++) {
      for (Port& port : ports) {
        if (long(call) < port.paused_until || !port.move_beat(port)) continue;
        if (!port.is_input && port.moved > frames * port.beats_per_frame)
          fail(port.name + " gave a beat after the last frame");
        if (!port.is_input) last_beat = call;
        if (!stalls) continue;
        const bool long_pause = random() % port.beats_per_frame == 0;  // about once a frame, for the streams to fill
        port.paused_until = call + random() % (long_pause ? 4 * PATIENCE : 4);
        last_pause = std::max(last_pause, port.paused_until);
      }
      qdf_top(PORTS);
    }
  }

  ports.resize(frame_ports);
  bool done = true;
  for (const Port& port : ports) {
    done &= port.moved == frames * port.beats_per_frame;
    if (!port.is_input) std::ofstream(folder + "/" + port.name, std::ios::binary) << port.beats;
  }
  std::printf("%s %ld\n", done ? "done" : "deadlock", last_beat);
  for (const hls::channel* stream : hls::channel::bounded())
    std::printf("%s %zu %zu %zu\n", stream->name, stream->depth, stream->held, stream->most_held);
}
