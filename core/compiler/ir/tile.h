// The leaves of the IR for a CPU. A back end turns each into final vector code, so no optimiser has to run.
#pragma once

#include "core/compiler/ir/nest.h"

namespace ridgeline::ir {

// A run of tiles, lines or blocks.
struct Span {
  Index first;
  Index count;
};

enum class Cache : std::uint8_t { l1, l2, l1_for_writing };

// Rows of `length` elements, `pitch` apart, that a tile prefetches while it runs.
struct Fetch {
  int buffer = 0;
  Index offset;
  std::int64_t rows = 1;
  std::int64_t pitch = 0;
  std::int64_t length = 1;
  Cache level = Cache::l2;
};

// The blocks in one row of a sparse pattern.
struct BlockRow {
  Span blocks;
  int columns = 0;                 // The table that has each block's first column.
  std::int64_t panel_elements = 0; // If the sparse factor is packed: the distance between its blocks.
};

// Computes `rows` × `columns` elements of a nest over `steps` of its k axis, and over all of its other
// reduced axes, with every accumulator in a register.
struct Tile {
  std::shared_ptr<const Nest> nest;
  int row_axis = 0;
  int column_axis = 0;
  int k_axis = 0;
  bool dot = false; // Lanes run along the k axis instead of the columns.
  std::int64_t lanes = 1;
  std::int64_t unroll = 1;
  Extent rows;
  Extent columns; // One that is not fixed, once edges are specialised, ends within the last vector.
  Extent steps;
  std::vector<Index> corner;
  Index is_first = 1; // Whether these are the first steps of the reduction, and the last.
  Index is_last = 1;

  std::vector<View> reads;
  View output;
  std::optional<View> partials; // Where sums wait for the next steps, if not in the output.
  bool streams = false;         // It stores past the caches.
  // Reads whose values it also stores, and the panels that they go to.
  std::vector<std::pair<int, View>> fills;
  std::vector<int> prefetched; // Reads that it fetches into L1, `prefetch_steps` ahead.
  std::int64_t prefetch_steps = 0;
  std::vector<Fetch> fetches;
  std::optional<BlockRow> sparse;

  [[nodiscard]] bool on_rows(int read) const { return nest->reads[read].stride(row_axis) != 0; }
  [[nodiscard]] std::vector<int> loops() const { return nest->reduction_loops(k_axis, dot); }
  // The most turns that its loop along k takes.
  [[nodiscard]] std::int64_t k_turns() const {
    return steps.high() / (loops().back() == k_axis ? unroll * (dot ? lanes : 1) : 1);
  }
};

// Copies what one tile reads of an operand into a panel: `width` values of `axis`, for `steps` of the k axis
// and all of the other reduced axes.
struct Pack {
  std::shared_ptr<const Nest> nest;
  int axis = 0;
  int k_axis = 0;
  std::int64_t lanes = 1;
  Extent width;
  Extent steps;
  View source;
  View panel;
  bool is_timed = true;            // It runs in each call, and not when the kernel is created.
  bool fills_vectors = false;      // The panel has room for whole vectors.
  std::int64_t prefetch_steps = 0; // How far ahead the source is fetched into L2.

  // The reduced axes that the source moves along.
  [[nodiscard]] std::vector<int> loops() const {
    std::vector<int> axes = nest->reduction_loops(k_axis, false);
    std::erase_if(axes, [&](int each) { return source.strides[each].known() == 0; });
    return axes;
  }
};

// One run of a copy along its last axis.
struct CopyLine {
  Copy copy;
  std::vector<Index> point; // Of the other axes.
  std::optional<BlockRow> sparse;
};

// Makes streaming stores visible to other threads.
struct Fence {};

} // namespace ridgeline::ir
