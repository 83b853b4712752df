// A thread's tile of sums in registers: how it takes in one term, and how it reaches the output.
#pragma once

#include "core/compiler/codegen/c/staging.h"

namespace ridgeline::codegen::gpu {

class RegisterTile {
public:
  // Declares the thread's place in its block, and the sums.
  explicit RegisterTile(const Frame& frame);

  // The thread's place among those that share a reduction.
  [[nodiscard]] const Sum& thread_k() const { return thread_k_; }

  // Reads that are among `tiles` come from line `line` of that `buffer`, and the rest from memory.
  void add_term(const Sum& term, const std::vector<StagedTile>& tiles = {}, const Sum& buffer = 0,
                const Sum& line = 0) const;
  // Threads that share a reduction combine their sums in `partials`.
  void finish(const std::optional<Array>& partials) const;

private:
  using Visit = std::function<void(const Sum& i, const Sum& j)>;

  // Within the block's tile.
  [[nodiscard]] Sum row(const Sum& i) const;
  [[nodiscard]] Sum column(const Sum& j) const;
  [[nodiscard]] Register sum(const Sum& i, const Sum& j) const;
  [[nodiscard]] Register operand(std::size_t read, const Sum& i, const Sum& j) const;
  void each_sum(const Visit& visit) const;
  void load_staged(const StagedTile& tile, const Sum& buffer, const Sum& line) const;
  // The sum with any lanes along the reduction axis reduced to one.
  [[nodiscard]] Register fold(const Sum& i, const Sum& j) const;
  void combine(const Array& partials) const;

  const Frame& frame_;
  Writer& out_;
  const schedule::gpu::Tiling& tiling_;
  std::int64_t column_lanes_;
  std::int64_t vectors_;   // In a row of the tile.
  std::int64_t row_lanes_; // Adjacent rows that come from shared memory together.
  Sum thread_m_;
  Sum thread_n_;
  Sum thread_k_;
};

} // namespace ridgeline::codegen::gpu
