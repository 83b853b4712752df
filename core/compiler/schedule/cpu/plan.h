// What one config decides: the steps in order, and how each nest is tiled. compiler/lower turns it into
// loops.
#pragma once

#include "core/compiler/schedule/cpu/tiling.h"
#include "core/space/trial/target.h"
#include <span>

namespace ridgeline::schedule {

// An operand's packed form: one panel for each tile of its side.
struct Packing {
  std::vector<std::int64_t> strides; // Within a panel, for each axis of the nest.
  std::int64_t panel_elements = 0;
  std::int64_t panels = 0;
  // Of a sparse factor: only its blocks are kept, each as a panel of its own. A tile's panels follow each
  // other.
  bool by_blocks = false;
  // Reads of one buffer that lie a fixed distance apart are interleaved in the panels of the first of them.
  int first_read = 0;
  std::int64_t offset = 0; // Within a panel.
  // A narrow operand that a tile seldom loads is kept narrow. The others are converted as they are packed.
  bool stays_narrow = false;
  bool is_once = false; // It is packed when the kernel is created, so a call reads only this form.

  [[nodiscard]] double elements() const {
    return static_cast<double>(panels) * static_cast<double>(panel_elements);
  }
};

struct Compute {
  Compute(Nest its_nest, Roles its_roles, const Tiling& its_tiling, Type lane_type);

  Nest nest;
  Roles roles;
  Tiling tiling;                                // Its `roles` is null.
  std::vector<std::optional<Packing>> packings; // For each read.

  [[nodiscard]] bool on_rows(int read) const { return nest.reads[read].stride(roles.m.axis) != 0; }
  [[nodiscard]] const Side& side_of(int read) const { return on_rows(read) ? tiling.m : tiling.n; }
  [[nodiscard]] Type packed_type(int read, const std::vector<Buffer>& buffers) const {
    const Type stored = buffers[nest.reads[read].view.buffer].type;
    return packings[read]->stays_narrow ? stored : arithmetic_type(stored);
  }
};

struct Step {
  std::variant<Copy, Stages<Compute>> work;
  std::int64_t parts = 1;

  // The buffer that it fills last.
  [[nodiscard]] int written() const;
  // Its stages; none for a copy.
  [[nodiscard]] std::span<const Compute> stages() const;
  // How many full blocks' work each of those does.
  [[nodiscard]] double repeats() const;
};

struct CpuPlan {
  Type type = Type::f32; // As a Graph's.
  Target target;
  std::vector<Buffer> buffers;
  // A step that fills a constant buffer runs when the kernel is created. The others after one that raises
  // Flag::falls_back are skipped, and then the fallback runs.
  std::vector<Step> steps;
  std::vector<Step> fallback;

  [[nodiscard]] bool is_setup(const Step& step) const { return buffers[step.written()].constant; }
};

// The parts that threads share out.
[[nodiscard]] std::int64_t parts_of(const Copy& copy, int threads);
[[nodiscard]] std::int64_t parts_of(const GroupLoop& loop, int threads);

} // namespace ridgeline::schedule
