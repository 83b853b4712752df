// How a profiled program hands its events to `ridgeline profile`. Each process has a file in one folder, and
// each of its threads fills mapped chunks of that file with 8-byte words. Nothing is ever flushed, so a
// crash, a kill or _exit loses nothing, and threads share no lock. Both sides are of one build.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <ctime>

namespace ridgeline::capture {

inline constexpr const char* event_buffer_variable = "RIDGELINE_SPOOL"; // Names the folder.
// The files that may be CUPTI, the best first, one on each line.
inline constexpr const char* cupti_variable = "RIDGELINE_CUPTI";

// A file that a fleet's worker recorded ends in this, and then in how many nanoseconds its clock is behind.
inline constexpr const char* remote_ending = ".remote";

// The file `control` in it, which every process maps.
struct Control {
  std::atomic<bool> recording{true};
  bool counts_cycles = false; // NVTX times are the CPU's cycle count, which is quicker to read than a clock.
  std::array<std::atomic<std::int64_t>, 256> lost{}; // Records that could not be written, by errno.
};

// Chunks are whole pages. One thread's are in the file in the order in which it filled them.
struct ChunkHeader {
  static constexpr std::uint32_t expected = 0x6b6e6843;
  std::uint32_t magic = expected;
  std::uint32_t bytes = 0;
  std::uint32_t stream = 0; // Unique to the thread in its process, which its id is not.
  std::uint32_t thread = 0;
};
inline constexpr std::size_t page_bytes = 4096;

enum class Type : std::uint8_t {
  none,       // The chunk holds no more.
  time,       // The next word is the thread's time, which events then advance by their `value`.
  text,       // `value` bytes follow, which `slot` stands for from here on.
  attributes, // An Attributes follows, for the next event.
  push,       // These three have their name in `slot`.
  mark,
  start, // The range's id follows, as it does after `end`.
  pop,
  end,
  domain_name, // The rest have their text in `slot`, and no time.
  category_name,
  thread_name,
  process_name,
  warning,  // `value` is its count.
  activity, // An Activity follows.
};

// A record's first word. It is written last, so a record is whole or absent.
struct Head {
  Type type = Type::none;
  std::uint32_t slot = 0;   // Of 12 bits; 0 is the empty text.
  std::uint32_t domain = 0; // Of 16 bits; 0 is the default domain.
  std::uint32_t value = 0;

  [[nodiscard]] std::uint64_t word() const {
    return static_cast<unsigned>(type) | slot << 4 | domain << 16 | std::uint64_t{value} << 32;
  }
  [[nodiscard]] static Head of(std::uint64_t word) {
    const auto low = static_cast<std::uint32_t>(word);
    return {static_cast<Type>(low & 15), low >> 4 & 0xfff, low >> 16, static_cast<std::uint32_t>(word >> 32)};
  }
};

struct Attributes {
  std::uint32_t category = 0;
  std::uint32_t has_colour = 0;
  std::uint32_t colour = 0;
  std::uint32_t payload_type = 0; // As NVTX numbers them.
  std::uint64_t payload = 0;
};

// One of CUPTI's records. Its times are nanoseconds of `clock_ns`.
struct Activity {
  enum class Kind : std::uint32_t { kernel, copy, memset, call, wait, device, context };
  Kind kind = Kind::kernel;
  std::uint32_t correlation = 0;
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
  std::uint32_t device = 0; // For a wait, its context.
  std::uint32_t stream = 0; // For a call, its thread. For a context, its number.
  // A kernel's grid, block, registers, shared bytes and whether it is in a graph; a copy's bytes, kind,
  // source and destination; a memset's bytes and value; a wait's type; a device's architecture and
  // multiprocessors.
  std::array<std::int64_t, 9> figures{};
};

[[nodiscard]] inline std::int64_t clock_ns() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

[[nodiscard]] inline std::uint64_t ticks([[maybe_unused]] bool counts_cycles) {
#ifdef __x86_64__
  return counts_cycles ? __builtin_ia32_rdtsc() : clock_ns();
#else
  return clock_ns();
#endif
}

} // namespace ridgeline::capture
