// Timed events on tracks, captured or imported. A trace is a few flat arrays, so that its own file is mapped
// rather than read; their layouts are that file's format, and never change. It is immutable, and copies share
// it.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ridgeline::trace {

using TextId = std::uint32_t; // 0 is the empty text.

enum class Kind : std::uint8_t {
  span,      // Of no kind below.
  operation, // A framework's operator.
  push_pop,  // The two styles of NVTX range.
  start_end,
  mark, // An instant.
  api,  // A call of the GPU's runtime or driver.
  os_call,
  kernel,
  copy,
  memset,
  graph,      // A whole CUDA graph, where its nodes were not recorded.
  wait,       // Synchronisation. It is no work.
  projection, // A range, as its recorder projected it onto a stream.
  async,      // Chrome's.
};

[[nodiscard]] const char* to_string(Kind kind);
[[nodiscard]] inline bool is_gpu_work(Kind kind) {
  return kind >= Kind::kernel && kind <= Kind::graph;
}
[[nodiscard]] inline bool is_nvtx_range(Kind kind) {
  return kind == Kind::push_pop || kind == Kind::start_end;
}

struct Event {
  static constexpr std::uint8_t open = 1;    // It never ended, and is drawn to the end of what was recorded.
  static constexpr std::uint8_t crossed = 2; // Another thread ended it.
  static constexpr std::uint8_t stray = 4; // Its time is far from all others, and outside the trace's bounds.

  std::int64_t start_ns = 0;
  std::int64_t duration_ns = 0;
  TextId name = 0;
  TextId detail = 0;             // A JSON object, as its recorder wrote it; loose_json.h reads it.
  std::uint32_t correlation = 0; // Ties GPU work to its call, within a Process::scope. 0 for none.
  Kind kind = Kind::span;
  std::uint8_t flags = 0;
  std::uint16_t group = 0; // A position in Trace::groups: an NVTX domain or a Chrome category.

  [[nodiscard]] std::int64_t end_ns() const {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(start_ns) +
                                     static_cast<std::uint64_t>(duration_ns));
  }
};

// For every `block_events` of a lane: the first one's start, and the durations of all before it.
struct Block {
  std::int64_t start_ns = 0;
  std::int64_t busy_before_ns = 0;
};
inline constexpr std::size_t block_events = 32;

// Events in order of time, none of which overlaps another.
struct Lane {
  std::span<const Event> events;
  std::span<const Block> blocks;
};

struct Sample {
  std::int64_t time_ns = 0;
  double value = 0;
};

// In the order in which the tracks of one thread or stream are shown.
enum class Role : std::uint8_t { counter, thread, loose, api, os, stream, stream_notes };

struct Track {
  std::uint32_t process = 0;
  Role role = Role::thread; // `loose` has the ranges that need not nest.
  std::int64_t id = 0;      // Of the thread or the stream.
  std::int32_t device = -1; // Of a stream.
  std::string name;
  std::vector<Lane> lanes; // Where events nest, a lane is a depth.
  std::span<const Sample> samples;
};

struct Process {
  std::int64_t id = 0;
  std::string name;
  std::uint32_t scope = 0;  // Processes with the same one share their correlation numbers.
  std::uint32_t source = 0; // Which of several files it came from.
};

struct Device {
  std::uint32_t source = 0;
  std::int32_t id = 0;
  std::string name;
  int architecture = 0; // 90 for sm_90; 0 if unknown.
  int multiprocessors = 0;
};

// A Chrome flow, from a moment on one track to one on another.
struct Arrow {
  std::int64_t from_ns = 0;
  std::int64_t to_ns = 0;
  std::uint32_t from_track = 0;
  std::uint32_t to_track = 0;
};

struct Warning {
  std::string text;       // "pops with no range open"
  std::int64_t count = 0; // 0 where the text is a whole sentence.
};

[[nodiscard]] std::string to_string(const Warning& warning);

struct Trace {
  std::int64_t origin_unix_ns =
      0; // The wall clock at time 0; 0 if times are from 1970, or from no known moment.
  std::int64_t first_ns = 0;
  std::int64_t last_ns = 0;
  std::vector<Process> processes;
  std::vector<Device> devices;
  std::vector<Track> tracks; // In the order in which they are shown.
  std::vector<std::string> groups{""};
  std::span<const Arrow> arrows;
  std::vector<Warning> warnings;

  std::span<const std::uint64_t> text_ends; // For each text, where it ends in `text_bytes`.
  std::string_view text_bytes;
  std::shared_ptr<const void> storage; // What all the spans point into.

  // Both are empty for an id that a damaged file gave.
  [[nodiscard]] std::string_view text(TextId id) const;
  [[nodiscard]] std::string_view group_of(const Event& event) const;
  [[nodiscard]] std::int64_t events() const;

  // Calls `visit(track, event)` for each event, lane by lane.
  template <typename Visit>
  void for_each(Visit visit) const {
    for (const Track& track : tracks) {
      for (const Lane& lane : track.lanes) {
        for (const Event& event : lane.events) {
          visit(track, event);
        }
      }
    }
  }
};

static_assert(sizeof(Event) == 32 && sizeof(Block) == 16 && sizeof(Sample) == 16 && sizeof(Arrow) == 24);

} // namespace ridgeline::trace
