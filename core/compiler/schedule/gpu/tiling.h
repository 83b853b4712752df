// How a nest is cut into blocks, threads and registers: the value of every knob, and the sizes that follow.
// The space, the cost model and the lowering all take those sizes from here, so they agree.
#pragma once

#include "core/base/integer.h"
#include "core/compiler/schedule/gpu/nest.h"

namespace ridgeline::schedule::gpu {

// The values of Tiling::method.
enum Method : std::uint8_t { direct, staged, tensor_cores };

// With tensor cores a warp counts as 4×8 threads.
inline constexpr std::int64_t warp_rows = 4;
inline constexpr std::int64_t warp_columns = 8;

// docs/gpu-kernels.md describes the knobs. `m` is rows, `n` columns and `k` the reduction axis.
struct Tiling {
  std::int64_t method = direct;
  std::int64_t pack = 0; // 1 for the columns' side, plus 2 for the rows'.
  std::int64_t vector = 1;
  std::int64_t tile_n = 1;
  std::int64_t tile_m = 1;
  std::int64_t threads_n = 1;
  std::int64_t threads_m = 1;
  std::int64_t threads_k = 1;
  std::int64_t tile_k = 1;
  std::int64_t buffers = 1;
  std::int64_t pad = 0; // In bytes.
  std::int64_t unroll = 1;
  std::int64_t split = 1;
  std::int64_t warp_n = 0;
  std::int64_t swizzle = 1;
  std::int64_t resident = 1;
  std::int64_t blocks = 0;

  [[nodiscard]] std::int64_t threads() const { return threads_m * threads_n * threads_k; }
  [[nodiscard]] std::int64_t block(Group side) const {
    return side == rows ? threads_m * tile_m : threads_n * tile_n;
  }
  [[nodiscard]] bool packs(Group side) const { return (pack & (side == rows ? 2 : 1)) != 0; }
  bool operator==(const Tiling&) const = default;
};

// What a nest's reads and types decide before any tiling.
struct Traits {
  Traits(const Nest& nest, const std::vector<Buffer>& buffers,
         std::shared_ptr<const BlockGroup> fused = nullptr);

  std::array<std::int64_t, 4> extents{};
  Type arithmetic = Type::f32;
  Type storage = Type::f32;          // The narrowest among the operands.
  std::vector<SharedTile> shareable; // With no sizes, and the lines as the read lies in memory.
  bool along_k = false;              // The reads that feed the columns are dense along the reduction axis.
  std::shared_ptr<const BlockGroup> group; // If set, the extents are those of one of its turns.
  double memory_elements = 0; // A guess at how many come from memory, and not a cache, in a call.
};

struct Geometry {
  Geometry(const Traits& traits, const Tiling& tiling);

  Group lanes = columns;  // What a vector's lanes run along.
  std::int64_t step = 1;  // The part of the reduction axis that one pass of the main loop covers.
  std::int64_t steps = 1; // Its passes in each piece of the reduction.
  std::int64_t row_blocks = 1;
  std::int64_t column_blocks = 1;
  std::int64_t tiles = 1;  // Over the whole output and all pieces, or in one turn of a group.
  std::int64_t blocks = 1; // Fewer, if each takes several tiles.
  std::int64_t shared_bytes = 0;
  std::int64_t registers = 0; // A guess at a GPU thread's.
};

[[nodiscard]] SharedTile sized(SharedTile tile, const Tiling& tiling);

} // namespace ridgeline::schedule::gpu
