// Everything that a code generator needs for one config: the steps in order, and where each buffer lives.
#pragma once

#include "core/compiler/schedule/cpu/tiling.h"
#include "core/space/trial/target.h"

#include <optional>

namespace ridgeline::schedule {

// An operand's packed form: one panel for each tile of its side.
struct Packing {
  std::vector<std::int64_t> strides; // Within a panel, for each axis of the nest.
  std::int64_t panel_elements = 0;
  // Of a sparse factor: only its blocks are kept, each as a panel of its own. A tile's panels follow each
  // other.
  bool by_blocks = false;
  bool in_rows = false; // Each row runs along k, as in the source. Otherwise a step's elements are adjacent.
  std::int64_t offset = 0; // In bytes: into shared memory if packed once, else into scratch.
};

struct Compute {
  Nest nest;
  Roles roles;
  Tiling tiling;                                // Its `roles` is null.
  std::vector<std::optional<Packing>> packings; // For each read.
  std::int64_t partials_offset = 0;             // Into scratch.

  [[nodiscard]] bool on_rows(int read) const { return nest.reads[read].stride(roles.m.axis) != 0; }
  [[nodiscard]] const Side& side_of(int read) const { return on_rows(read) ? tiling.m : tiling.n; }
};

// Packs the constant operands of a Compute.
struct PackOnce {
  Compute compute;
};

struct Step {
  std::variant<Copy, PackOnce, Compute> work;
  std::int64_t parts = 1;

  // The buffer that it fills; -1 for a PackOnce.
  [[nodiscard]] int written() const;
};

struct CpuPlan {
  Type type = Type::f32; // As a Graph's.
  Target target;
  std::vector<Buffer> buffers;
  std::vector<std::int64_t> offsets; // For each buffer of working memory in use: bytes into shared memory.
  std::vector<Step> setup;
  std::vector<Step> steps;    // Those after one that raises Flag::falls_back are skipped,
  std::vector<Step> fallback; // and then these run.
  std::int64_t shared_bytes = 0;
  // What comes after that many bytes is scratch memory, which can be moved between calls; see
  // core/runtime/runtime.h.
  std::int64_t kept_bytes = 0;
  std::int64_t scratch_bytes = 0;
};

// Lays out memory for steps as they are added, in the order that they run.
class Planner {
public:
  Planner(const Graph& graph, const Target& target);

  [[nodiscard]] const std::vector<Buffer>& buffers() const { return plan_.buffers; }
  int add_buffer(Buffer buffer);
  void add(Copy copy);
  void add(Nest nest, Roles roles, Tiling tiling);
  // The steps that are added from now on are the fallback's.
  void begin_fallback() { in_fallback_ = true; }
  [[nodiscard]] CpuPlan take();

private:
  std::int64_t reserve(std::int64_t& end, double elements) const;
  void place(int buffer);
  std::vector<Step>& steps() { return in_fallback_ ? plan_.fallback : plan_.steps; }
  int kept_copy(int buffer);
  [[nodiscard]] Packing packing(const Compute& compute, int read, std::int64_t& scratch_end);

  CpuPlan plan_;
  bool in_fallback_ = false;
  std::vector<int> placed_; // The buffers of working memory that steps write.
  std::vector<int> kept_;   // For each constant argument, the buffer that `create` copies it to, or -1.
};

} // namespace ridgeline::schedule
