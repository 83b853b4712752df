#include "core/compiler/lower/lowering.h"

#include "core/compiler/ir/walk.h"

namespace ridgeline::lower {
namespace {

// The rows are shared out evenly, the longer tiles first.
std::vector<std::int64_t> tile_heights(const ir::Extent& rows, std::int64_t tile) {
  std::vector<std::int64_t> lengths = rows.cases;
  for (std::int64_t length = rows.low();
       rows.is_range && length < std::min(rows.high(), rows.low() + tile * tile); ++length) {
    lengths.push_back(length);
  }
  std::vector<std::int64_t> heights;
  for (const std::int64_t length : lengths) {
    const std::int64_t count = ceil_div(length, tile);
    heights.insert(heights.end(), {length / count, ceil_div(length, count)});
  }
  return heights;
}

} // namespace

void NestLoops::set_digits(ir::Builder& out, Point& point, const std::vector<int>& axes,
                           const Index& number) const {
  std::vector<Index> radices;
  std::ranges::transform(axes, std::back_inserter(radices),
                         [&](int axis) { return nest->extents[axis].value; });
  const std::vector<Index> digits = ir::digits_of(number, radices);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    point[axes[i]] =
        out.let(nest->axes[axes[i]].name, digits[i], tensor::Range{0, nest->axes[axes[i]].extent - 1});
  }
}

ir::Extent NestLoops::locate(ir::Builder& out, Point& point, const SideLoops& loops,
                             const Index& tile) const {
  const int axis = loops.role->axis;
  const ir::Extent& whole = nest->extents[axis];
  const std::int64_t size = loops.side->tile;
  const std::string& name = nest->axes[axis].name;
  set_digits(out, point, loops.role->outer_axes, tile / loops.along);
  const Index number = loops.role->lines == 1 && loops.along.known() != 1
                           ? tile
                           : out.let(loops.name() + "_along", tile % loops.along);
  if (!loops.is_rows || whole.is_multiple_of(size) || whole.high() <= size) {
    point[axis] = number * size;
    return out.let(name + "_length", whole.piece(number, size));
  }
  const Index shorter = out.let(name + "_least", whole.value / loops.along);
  const Index longer_tiles = out.let(name + "_extra", whole.value - shorter * loops.along);
  point[axis] = out.let(name + "_first", number * shorter + min(number, longer_tiles),
                        tensor::Range{0, whole.high() - 1});
  return out.let(name + "_length",
                 ir::Extent(shorter + less(number, longer_tiles), tile_heights(whole, size)));
}

void Lowering::for_each_stage(
    const std::function<void(ir::Stage&, const NestLoops&, std::vector<ir::Function>&)>& visit) {
  std::vector<ir::Function> functions;
  for (ir::Function& function : module.functions) {
    ir::for_each<ir::Stage>(function.body,
                            [&](ir::Stage& stage) { visit(stage, nests[stage.number], functions); });
    functions.push_back(std::move(function));
  }
  std::ranges::stable_sort(functions, {}, &ir::Function::phase);
  module.functions = std::move(functions);
}

ir::View moved(ir::View view, const Point& point) {
  view.offset = view.offset + dot(point, view.strides);
  return view;
}

ir::BlockRow block_row(ir::Builder& out, const ir::Module& module, int starts, int columns,
                       const Index& row) {
  const tensor::Range range{0, module.buffers[columns].elements};
  const auto start = [&](const Index& at) {
    return ir::element(module.buffers[starts].name, starts, at, range);
  };
  const Index first = out.let("first_block", start(row));
  return {{first, out.let("row_blocks", start(row + 1) - first, range)}, columns};
}

} // namespace ridgeline::lower
