// What the passes that build a CPU's loops hand on to each other, beside the IR: the variables of each
// stage's loops, so that a later pass can say which tile or block it means.
#pragma once

#include "core/compiler/ir/builder.h"
#include "core/compiler/schedule/cpu/plan.h"

namespace ridgeline::lower {

using ir::Index;
using Point = std::vector<Index>; // A value for each axis of a nest.

// The tiles of one side of a nest, at the sizes of a call, and where the loops over them stand.
struct SideLoops {
  const schedule::Side* side = nullptr;
  const schedule::Roles::Side* role = nullptr;
  bool is_rows = false;
  Index along; // Tiles along the axis.
  ir::Span part;
  ir::Span block;
  Index tile;

  [[nodiscard]] std::string name() const { return is_rows ? "m" : "n"; }
  // The knobs of its loops over blocks and over tiles.
  [[nodiscard]] std::string block_knob() const { return is_rows ? "mc" : "nc"; }
  [[nodiscard]] std::string tile_knob() const { return is_rows ? "mr" : "nv"; }
};

struct NestLoops {
  const schedule::Compute* compute = nullptr;
  std::shared_ptr<const ir::Nest> nest;
  SideLoops m;
  SideLoops n;
  Index batch;
  Point corner; // Of the current batch and block of the reduction.
  ir::Extent steps;
  Index is_last; // Block of the reduction.
  // The tables of a sparse pattern: where each row's blocks start, and each block's first column.
  int starts = -1;
  int columns = -1;

  [[nodiscard]] const SideLoops& side_of(int read) const { return compute->on_rows(read) ? m : n; }

  // Moves `point` to a tile's corner, and gives the tile's length.
  ir::Extent locate(ir::Builder& out, Point& point, const SideLoops& loops, const Index& tile) const;
  // Sets the chosen axes to the digits of `number`, of which the last turns fastest.
  void set_digits(ir::Builder& out, Point& point, const std::vector<int>& axes, const Index& number) const;
};

struct Lowering {
  const schedule::CpuPlan& plan;
  ir::Module module;
  std::vector<NestLoops> nests; // By Stage::number.

  // `visit` may add functions to `before`, which then run before the stage's own.
  void for_each_stage(
      const std::function<void(ir::Stage&, const NestLoops&, std::vector<ir::Function>& before)>& visit);
};

// The same view, from another point.
[[nodiscard]] ir::View moved(ir::View view, const Point& point);
// The blocks of one row of a sparse pattern.
[[nodiscard]] ir::BlockRow block_row(ir::Builder& out, const ir::Module& module, int starts, int columns,
                                     const Index& row);

} // namespace ridgeline::lower
