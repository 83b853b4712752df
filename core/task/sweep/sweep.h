// A bandwidth sweep as a task. Its text holds every key, so a stored sweep can be drawn with no device, and
// its kernel is a Kernel like a user's, so that it is built, checked and timed like one. docs/bandwidth.md
// gives the patterns.
#pragma once

#include "core/space/config.h"
#include "core/space/trial/target.h"
#include "core/task/task.h"

namespace ridgeline {

inline constexpr const char* sweep_name = "bandwidth";

enum class Pattern : std::uint8_t { sum, read, write, copy, triad, cache, transfer };

struct PatternEntry {
  const char* name;
  const char* summary;
  std::vector<std::string> keys; // That a user may give.
};

// In the order of Pattern.
[[nodiscard]] const std::vector<PatternEntry>& patterns();
[[nodiscard]] std::vector<std::string> sweep_type_names();

struct Sweep {
  using List = std::vector<std::int64_t>; // Ascending.

  Pattern pattern = Pattern::sum;
  Language language = Language::c;
  bool lockstep = false; // For OpenCL on a CPU.
  Type type = Type::f32;
  std::int64_t xo = 1;
  std::int64_t k = 1;
  std::int64_t xi = 1;
  List bx;
  List tx;
  List vec;
  List kib; // Sizes of the working set, or of a transfer.

  // Whether it is a grid over bx, tx and vec, rather than curves over sizes.
  [[nodiscard]] bool is_grid() const { return pattern < Pattern::cache; }
  [[nodiscard]] std::vector<Knob> knobs() const;
};

// One config of a sweep. What its pattern has no knob for is 0 or false.
struct SweepPoint {
  std::int64_t bx = 0;
  std::int64_t tx = 0;
  std::int64_t vec = 0;
  std::int64_t kib = 0;
  bool to_device = false;
  bool pinned = false;

  auto operator<=>(const SweepPoint&) const = default;
};

[[nodiscard]] SweepPoint point_of(const Sweep& sweep, const Config& config);
// bx × ⌈xi ÷ (tx × vec)⌉ in a grid.
[[nodiscard]] std::int64_t blocks_of(const Sweep& sweep, const SweepPoint& point);
// That one call moves.
[[nodiscard]] std::int64_t bytes_of(const Sweep& sweep, const SweepPoint& point);

// The keys that are left out get defaults that fit the target and its memory. Throws InputError.
[[nodiscard]] Sweep make_sweep(const std::map<std::string, std::string>& keys, const Target& target,
                               std::int64_t memory_bytes);
// From a task's own keys, where `language` stands for the target. Throws InputError.
[[nodiscard]] Sweep parse_sweep(std::map<std::string, std::string> keys);
// From Task::text; empty for any other kind of task.
[[nodiscard]] std::optional<Sweep> sweep_of(const std::string& task);

[[nodiscard]] Task sweep_task(const Sweep& sweep);

} // namespace ridgeline
