#include "core/compiler/schedule/cpu/plan.h"

#include <algorithm>

namespace ridgeline::schedule {
namespace {

constexpr std::int64_t alignment_bytes = 64;
// Smaller copies take less time than waking the threads for them.
constexpr double parallel_copy_elements = 16384;
// Threads take parts as they come free, which evens out turns of unequal length.
constexpr std::int64_t uneven_parts_per_thread = 16;

Packing packing_of(const Compute& compute, int read, Type lane_type) {
  const Nest& nest = compute.nest;
  const Tiling& tiling = compute.tiling;
  const Operand& operand = nest.reads[read];
  const Side& side = compute.side_of(read);
  const bool on_rows = compute.on_rows(read);
  const int axis = on_rows ? compute.roles.m.axis : compute.roles.n.axis;
  const std::int64_t line = alignment_bytes / size_of(lane_type);
  std::vector<int> loops = nest.reduction_loops(tiling.k_axis, false);
  std::erase_if(loops, [&](int loop) { return operand.stride(loop) == 0; });

  Packing result{.strides = std::vector<std::int64_t>(nest.axes.size()),
                 .by_blocks = nest.sparsity && nest.sparsity->read == read,
                 .first_read = read,
                 .stays_narrow = side.pack == Pack::once && nest.value_reads > 2,
                 .is_once = side.pack == Pack::once};
  // Rows are broadcast one element at a time, so they need no transposing, only a pitch that spreads over the
  // sets.
  if (on_rows && !result.is_once && loops == std::vector{tiling.k_axis} &&
      operand.stride(tiling.k_axis) == 1) {
    result.strides[tiling.k_axis] = 1;
    result.strides[axis] = (ceil_div(tiling.k_block, line) | 1) * line;
    result.panel_elements = side.tile * result.strides[axis];
  } else {
    result.strides[axis] = 1;
    const std::int64_t width = on_rows ? side.tile : round_up(side.tile, tiling.lanes);
    for (int other = static_cast<int>(nest.value_reads); other-- > 0;) {
      if (other == read ||
          (result.is_once && nest.reads[other].view.buffer == operand.view.buffer && nest.is_fixed(other) &&
           nest.reads[other].offset.factors == operand.offset.factors)) {
        result.panel_elements += width;
        result.offset += other < read ? width : 0;
        result.first_read = other;
      }
    }
    for (std::size_t i = loops.size(); i-- > 0;) {
      result.strides[loops[i]] = result.panel_elements;
      result.panel_elements *= result.by_blocks ? nest.sparsity->pattern->block_columns
                               : loops[i] == tiling.k_axis && !result.is_once ? tiling.k_block
                                                                              : nest.axes[loops[i]].extent;
    }
  }
  result.panels = result.by_blocks ? std::ssize(nest.sparsity->pattern->places) * side.along
                  : result.is_once ? compute.roles.batch * side.tiles
                                   : side.block;
  return result;
}

} // namespace

Compute::Compute(Nest its_nest, Roles its_roles, const Tiling& its_tiling, Type lane_type)
    : nest(std::move(its_nest)), roles(std::move(its_roles)), tiling(its_tiling) {
  tiling.roles = nullptr;
  for (int read = 0; read < std::ssize(nest.reads); ++read) {
    packings.push_back(is_packed(side_of(read), on_rows(read) ? roles.m : roles.n, read)
                           ? std::optional(packing_of(*this, read, lane_type))
                           : std::nullopt);
  }
}

int Step::written() const {
  return stages().empty() ? std::get<Copy>(work).buffer : stages().back().nest.write.view.buffer;
}

std::span<const Compute> Step::stages() const {
  const auto* computed = std::get_if<Stages<Compute>>(&work);
  return computed != nullptr ? computed->stages : std::span<const Compute>();
}

double Step::repeats() const {
  const auto* computed = std::get_if<Stages<Compute>>(&work);
  return computed != nullptr ? computed->loop.fill * static_cast<double>(computed->loop.turns().high()) : 1;
}

std::int64_t parts_of(const Copy& copy, int threads) {
  const double elements = tensor::Stage{.axes = copy.axes}.points();
  const double lines = elements / static_cast<double>(copy.axes.back().extent);
  return elements < parallel_copy_elements ? 1 : static_cast<std::int64_t>(std::min<double>(lines, threads));
}

std::int64_t parts_of(const GroupLoop& loop, int threads) {
  return std::min(loop.turns().high(),
                  threads * (threads > 1 && loop.fill < 1 ? uneven_parts_per_thread : 1));
}

} // namespace ridgeline::schedule
