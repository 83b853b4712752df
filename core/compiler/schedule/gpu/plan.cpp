#include "core/compiler/schedule/gpu/plan.h"

#include "core/compiler/schedule/gpu/prologues.h"
#include "core/compiler/schedule/gpu/seed_configs.h"

#include <algorithm>

namespace ridgeline::schedule::gpu {
namespace {

// OpenCL runtimes make file names from a kernel's.
constexpr std::size_t longest_name = 32;

void add(GpuPlan& plan, const char* verb, Nest nest, const Tiling& tiling) {
  std::string name = verb + std::to_string(plan.kernels.size()) + "_" + nest.name.substr(0, longest_name);
  plan.kernels.push_back({std::move(name), std::move(nest), tiling});
}

int add_buffer(GpuPlan& plan, const char* prefix, Type type, std::int64_t elements) {
  plan.buffers.push_back(
      {.name = prefix + std::to_string(plan.buffers.size()), .type = type, .elements = elements});
  return static_cast<int>(plan.buffers.size()) - 1;
}

// Copies a read into panels as wide as the register tile, and makes `nest` read those.
void add_packing(GpuPlan& plan, const NestSpace& space, Nest& nest, const SharedTile& tile,
                 const Tiling& tiling) {
  Access& read = nest.reads[tile.read];
  const std::int64_t width = tile.side == rows ? tiling.tile_m : tiling.tile_n;
  const Type type = arithmetic_type(tile.type);
  Nest copy{.name = nest.name,
            .axes = nest.axes,
            .reads = {read},
            .value_reads = 1,
            .value = tensor::read_of(0, type),
            .type = type};
  copy.groups = {read.uses[batch] ? nest.groups[batch] : std::vector<int>(),
                 nest.groups[reduced],
                 nest.groups[tile.side],
                 {}};
  for_each_access(copy.reads[0], [&](Access& each) { each.uses = {read.uses[batch], true, true, false}; });
  const int buffer = add_buffer(
      plan, "panels", type, copy.extent(batch) * copy.extent(rows) * round_up(copy.extent(columns), width));
  copy.write = {.buffer = buffer, .panels = Panels{columns, rows, width}, .uses = copy.reads[0].uses};
  read = {.buffer = buffer, .panels = Panels{tile.side, reduced, width}, .uses = read.uses};

  const std::int64_t threads = std::min(space.gpu().max_threads, space.gpu().max_block[0]);
  const std::int64_t panels =
      tile.lines_are_k ? std::min({ceil_div(copy.extent(columns), width), threads, std::int64_t{8}}) : 1;
  const Tiling copying{.vector = tile.side == columns ? tiling.vector : 1,
                       .tile_n = width,
                       .threads_n = panels,
                       .threads_m = std::min({copy.extent(rows), threads / panels, 256 / panels})};
  add(plan, "pack", std::move(copy), copying);
}

// Makes `nest` write its pieces to a new buffer, and gives the nest that reduces those and finishes.
Nest split_off_combining(GpuPlan& plan, Nest& nest, Type type, std::int64_t pieces) {
  const std::int64_t elements = plan.buffers[nest.write.buffer].elements;
  Nest second = nest;
  nest.write.buffer = add_buffer(plan, "pieces", type, elements * pieces);
  plan.buffers.back().is_guard = plan.buffers[second.write.buffer].is_guard;
  nest.write.sized_offsets.clear();
  nest.reads.resize(nest.value_reads);
  nest.epilogue.clear();

  const int axis = nest.groups[reduced].front();
  for (const int each : nest.groups[reduced]) {
    second.axes[each].extent = 1;
  }
  second.axes[axis] = {.name = "piece", .extent = pieces, .reduced = true};
  Access piece = nest.write;
  piece.offset.affine.factors[axis] = elements;
  // The reads of `epilogue` follow the one of `value`.
  second.reads.erase(second.reads.begin(), second.reads.begin() + static_cast<int>(second.value_reads));
  second.reads.insert(second.reads.begin(), piece);
  const int shift = static_cast<int>(second.value_reads) - 1;
  for (tensor::Expr& expr : second.epilogue) {
    for_each_read(expr, [&](tensor::Expr& read) { read.read -= read.read >= 0 ? shift : 0; });
  }
  second.value_reads = 1;
  second.value = tensor::read_of(0, type);
  group_axes(second);
  return second;
}

} // namespace

void add_kernels(GpuPlan& plan, const NestSpace& space, const Tiling& tiling) {
  Nest nest = space.nest();
  for (const SharedTile& tile : space.traits().shareable) {
    if (tiling.packs(tile.side)) {
      add_packing(plan, space, nest, tile, tiling);
    }
  }
  if (tiling.split == 1) {
    add(plan, "compute", std::move(nest), tiling);
    return;
  }
  Nest second = split_off_combining(plan, nest, space.traits().arithmetic, tiling.split);
  add(plan, "compute", std::move(nest), tiling);
  const NestSpace combining(std::move(second), plan.buffers, space.target());
  add(plan, "combine", combining.nest(), plain_tiling(combining));
}

} // namespace ridgeline::schedule::gpu
