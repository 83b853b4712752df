// The leaves of the IR for a GPU. Each is what one thread does to its tile of sums, or its share of what a
// block does together. They stand inside a block loop and a thread loop.
#pragma once

#include "core/compiler/ir/gpu_nest.h"

#include <variant>

namespace ridgeline::ir::gpu {

inline constexpr std::int64_t warp_threads = 32;
inline constexpr std::int64_t fragment = 16; // Tensor cores multiply squares of this size.

// How a serial loop counts.
struct Stepping {
  Index first;
  std::int64_t stride = 1;
  std::int64_t unroll = 1;
};

// The part of a nest that a block computes at a time.
struct BlockTile {
  Nest nest;
  Point origin; // Its corner, and the first term of its piece of the reduction.
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  Index thread;
  std::int64_t threads = 1;
  std::int64_t vector = 1;  // The most elements in one load or store.
  std::vector<Index> sizes; // The value of each of Program::sizes.

  // From a place within the tile.
  [[nodiscard]] Point point(const Index& row, const Index& column, const Index& term = 0) const {
    return {origin[batch], origin[gpu::rows] + row, origin[gpu::columns] + column, origin[reduced] + term};
  }
};

// The sums that a thread keeps in registers. Rows come in runs and columns in vectors, between which lie
// those of other threads.
struct RegisterTile {
  std::shared_ptr<const BlockTile> block;
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  Group lanes = gpu::columns; // What a vector's lanes run along.
  Index first_row;            // These are within the block's tile.
  Index first_column;
  std::int64_t row_run = 1;
  std::int64_t row_pitch = 1;
  std::int64_t column_pitch = 1;
  // If set, that warp keeps the tile, in fragments for tensor cores. It has no gaps then.
  std::optional<Index> warp;

  [[nodiscard]] std::int64_t column_lanes() const { return lanes == gpu::columns ? block->vector : 1; }
  [[nodiscard]] std::int64_t vectors() const { return columns / column_lanes(); }
  [[nodiscard]] Index row(const Index& i) const { return i / row_run * row_pitch + first_row + i % row_run; }
  [[nodiscard]] Index column(const Index& j) const { return j * column_pitch + first_column; }
};

// A block's copy of part of a read, in shared memory: `lines` of `length` elements, `pitch` apart.
struct SharedTile {
  std::size_t read = 0;
  Group side = rows;
  bool lines_are_k = true; // Each line holds one value of k; else it holds one row or column.
  Type type = Type::f32;
  std::int64_t lines = 0;
  std::int64_t length = 0;
  std::int64_t pitch = 0;
  int buffer = -1;
  Index copy; // Which of the copies in that buffer.

  [[nodiscard]] std::int64_t terms() const { return lines_are_k ? lines : length; }
  // Of an element, by its row or column in the block and its term in the step.
  [[nodiscard]] Index offset(const Index& across, const Index& term) const {
    return copy * (lines * pitch) + (lines_are_k ? term * pitch + across : across * pitch + term);
  }
};

// Declares the sums, for the rest of the block of statements.
struct StartSums {
  std::shared_ptr<const RegisterTile> tile;
};

// Takes one term into each sum. That is a vector of terms where lanes run along the reduction axis, and a
// fragment of them on tensor cores.
struct AddTerm {
  std::shared_ptr<const RegisterTile> tile;
  Index term;                     // Within the block's piece of the reduction.
  std::vector<SharedTile> staged; // The other reads come from their own buffers.
  Index staged_term;              // The same term, within those tiles.
};

// The threads that share a reduction leave their sums in `partials`, and combine those in a tree, with
// barriers. The totals end up in the place of the one whose `thread_k` is 0.
struct ReduceThreads {
  std::shared_ptr<const RegisterTile> tile;
  int partials = 0;
  Index thread_k;
  std::int64_t threads_k = 1;
};

// Takes the sums through the nest's epilogue and into the output.
struct StoreSums {
  std::shared_ptr<const RegisterTile> tile;
  // The shared buffer in which ReduceThreads has left them, or through which a warp's fragments pass.
  std::optional<int> shared;
};

// The block's threads copy one step of the reduction into shared memory. Terms past its end are zero.
struct StageTiles {
  enum class Part : std::uint8_t {
    whole,
    first_fetch, // Into registers, which it declares for the rest of the block of statements.
    fetch,
    put, // From those registers.
  };
  std::shared_ptr<const BlockTile> block;
  std::vector<SharedTile> tiles;
  Part part = Part::whole;
  Index step;
  std::int64_t steps = 1;
};

struct Barrier {
  bool orders_global = false; // It orders the block's accesses to global memory too.
};

struct Leaf : std::variant<StartSums, AddTerm, ReduceThreads, StoreSums, StageTiles, Barrier> {
  using variant::variant;

  template <typename Visit>
  void visit(const Visit& visitor) const {
    std::visit(visitor, static_cast<const variant&>(*this));
  }
};

void for_each_buffer(const Leaf& leaf, const std::function<void(int buffer, bool writes)>& visit);
// Those that it evaluates.
[[nodiscard]] std::vector<Index> indices_of(const Leaf& leaf);

} // namespace ridgeline::ir::gpu
