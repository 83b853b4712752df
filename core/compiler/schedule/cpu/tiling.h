// How one nest runs on a CPU; docs/kernels.md draws the loops. Two output axes carry the register tile: rows
// (the m side) and columns (the n side). Every other output axis joins the side whose operands read it, and
// multiplies that side's count of tiles, or is a batch axis if both read it. So any nest is a batch of
// matrix-like products, and one set of loops serves them all.
#pragma once

#include "core/base/integer.h"
#include "core/compiler/schedule/graph.h"
#include <algorithm>

namespace ridgeline::schedule {

// A vector whose lanes are at most this far apart is loaded whole and shuffled, rather than gathered.
inline constexpr std::int64_t max_shuffled_stride = 4;
// With fewer rows, scattering each register costs less than transposing them.
inline constexpr std::int64_t min_transposed_rows = 4;

// What follows from the choice of the two tile axes alone.
struct Roles {
  struct Side {
    int axis = 0;
    std::vector<int> outer_axes; // The other output axes of this side, outermost first.
    std::vector<int> reads;      // Reads of `value` that move along this side's axis and not the other's.
    std::int64_t extent = 1;
    std::int64_t lines = 1;     // The product of the outer axes' extents.
    std::vector<int> constants; // Those of them that can be packed when the kernel is created.
  };
  Side m;
  Side n;
  std::vector<int> batch_axes;
  std::int64_t batch = 1;
};

[[nodiscard]] Roles assign_roles(const Nest& nest, const std::vector<Buffer>& buffers, int rows, int columns);

// `copy` packs a block before its tiles run; `fused` has the block's first row of tiles store what they load;
// `once` packs constant operands when the kernel is created.
enum class Pack : std::uint8_t { none, copy, fused, once };

struct Side {
  std::int64_t tile = 1;  // Elements in a full tile.
  std::int64_t edge = 1;  // Elements in the other tiles.
  std::int64_t along = 1; // Tiles along the axis.
  std::int64_t full = 1;  // How many of those are full; they come first.
  std::int64_t tiles = 1; // On all lines.
  std::int64_t parts = 1; // Ranges of tiles, for threads.
  std::int64_t block = 1; // Tiles in a cache block.
  Pack pack = Pack::none;

  [[nodiscard]] std::int64_t part_tiles() const { return ceil_div(tiles, parts); }
  [[nodiscard]] std::int64_t blocks() const { return ceil_div(part_tiles(), block); }
};

[[nodiscard]] inline bool is_packed(const Side& side, const Roles::Side& role, int read) {
  return side.pack != Pack::none &&
         std::ranges::count(side.pack == Pack::once ? role.constants : role.reads, read) > 0;
}

struct Tiling {
  const Roles* roles = nullptr;
  bool dot = false; // Lanes run along the k axis instead of the columns.
  std::int64_t lanes = 1;
  std::int64_t vectors = 1; // Registers across a tile.
  Side m;
  Side n;
  std::int64_t batch_parts = 1;

  // The reduced axis that is cut into cache blocks. The other reduced axes are its taps.
  int k_axis = 0;
  std::int64_t k_pieces = 1; // Of a split reduction.
  std::int64_t k_extent = 1; // Of one piece.
  std::int64_t k_block = 1;

  bool n_blocks_outer = true;
  bool n_tiles_outer = false;
  std::int64_t unroll = 1;
  std::int64_t prefetch = 0;     // Steps ahead, into L1, on the operand that streams past the resident one.
  bool fetches_panel = false;    // Fetch the next outer tile's operand into L2 meanwhile.
  bool fetches_block = false;    // Likewise the source of the next block of columns to be packed.
  bool fetches_upcoming = false; // Likewise Nest::upcoming.
  bool prefetch_output = false;
  bool scratch_partials = false; // Between k blocks, keep sums in scratch memory rather than in the output.
  bool stream = false;           // Store past the caches.

  [[nodiscard]] std::int64_t k_blocks() const { return ceil_div(k_extent, k_block); }
  [[nodiscard]] std::int64_t parts() const { return batch_parts * m.parts * n.parts; }
};

} // namespace ridgeline::schedule
