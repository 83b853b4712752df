// Source text with the launches that run it. A generated GPU kernel and a user's kernel both become this for
// each config, so one compiler worker and one runner serve them, and neither reads the user's description.
#pragma once

#include "core/base/type.h"
#include "core/space/trial/language.h"

#include <array>

namespace ridgeline {

using Extent = std::array<std::int64_t, 3>;

[[nodiscard]] inline std::int64_t volume(const Extent& extent) {
  return extent[0] * extent[1] * extent[2];
}

// One parameter of a launch.
struct Operand {
  enum class Kind : std::uint8_t { buffer, scalar, local }; // `local` is OpenCL's sized __local pointer.
  Kind kind = Kind::buffer;
  int buffer = 0; // A position among the task's buffers, and past those, among the unit's scratch buffers.
  Type type = Type::f32;
  std::string bytes; // Of a scalar.

  bool operator==(const Operand&) const = default;
};

// Where a call gives its sizes, only the first blocks of a grid have work: `blocks` for each `unit` that
// `scale` times one of the sizes begins.
struct SizedGrid {
  int size = 0; // Its position among them.
  std::int64_t scale = 1;
  std::int64_t unit = 1;
  std::int64_t blocks = 1;

  bool operator==(const SizedGrid&) const = default;
};

struct Launch {
  std::string kernel;            // In CUDA it may have template arguments: "scale<4>".
  Extent grid{1, 1, 1};          // Blocks, in every language.
  Extent block{1, 1, 1};         // Threads in each.
  std::int64_t shared_bytes = 0; // Dynamic: CUDA's extern __shared__ array, or the `local` operand.
  std::vector<Operand> operands;
  std::optional<SizedGrid> sized_grid;

  bool operator==(const Launch&) const = default;
};

// A transfer between the host and the start of the task's first buffer, timed in place of any launch.
struct Copy {
  bool to_device = true;
  bool pinned = false;
  std::int64_t bytes = 0;

  bool operator==(const Copy&) const = default;
};

// What a scratch buffer holds before the first call. Launches only read it.
struct Table {
  int buffer = 0; // As an Operand's.
  std::vector<std::int32_t> values;

  bool operator==(const Table&) const = default;
};

struct Unit {
  Language language = Language::cuda;
  std::string source;
  std::vector<std::string> flags;          // For the compiler, include paths too.
  std::vector<std::int64_t> scratch_bytes; // Device buffers of its own, whose first content is unspecified.
  std::vector<Launch> launches;            // Run in order, they make one call.
  std::optional<Copy> copy;
  std::vector<Table> tables;
  std::optional<int>
      status; // A scratch buffer whose first byte is 1 after a call that read an index out of range.

  bool operator==(const Unit&) const = default;
};

} // namespace ridgeline
