#include "core/compiler/schedule/gpu/tiling.h"

#include <algorithm>

namespace ridgeline::schedule::gpu {
namespace {

double elements_moved(const Traits& traits, const Access& operand, const std::vector<Buffer>& buffers) {
  const Access& stored = operand.parts.empty() ? operand : operand.parts[operand.main_part];
  double count = traits.group ? static_cast<double>(traits.group->turns()) : 1;
  for (const Group group : all_groups) {
    count *= operand.uses[group] ? static_cast<double>(traits.extents[group]) : 1;
  }
  if (traits.group && traits.group->slices.contains(stored.buffer)) {
    // A block's slice is often still in the cache.
    return buffers[stored.buffer].memory == ir::Memory::shared ? 0 : count / 2;
  }
  if (traits.group || operand.prologue) {
    return std::min(count, static_cast<double>(buffers[stored.buffer].elements));
  }
  // A window reads the same elements again.
  return operand.guards.empty() ? count : count / 4;
}

} // namespace

Traits::Traits(const Nest& nest, const std::vector<Buffer>& buffers, std::shared_ptr<const BlockGroup> fused)
    : arithmetic(nest.type), storage(buffers[nest.write.buffer].type), group(std::move(fused)) {
  for (const Group each : all_groups) {
    extents[each] = nest.extent(each);
  }
  memory_elements = elements_moved(*this, nest.write, buffers);
  for (const Access& read : nest.reads) {
    memory_elements += elements_moved(*this, read, buffers);
  }
  int votes = 0;
  for (std::size_t read = 0; read < nest.value_reads; ++read) {
    const Access& operand = nest.reads[read];
    const Type type = buffers[operand.buffer].type;
    const Type stored = operand.parts.empty() ? type : buffers[operand.parts[operand.main_part].buffer].type;
    storage = size_of(stored) < size_of(storage) ? stored : storage;
    if (const auto side = nest.side_of(read); side && extents[rows] > 1) {
      shareable.push_back(
          {.read = read, .side = *side, .lines_are_k = !nest.lies_along_k(operand, *side), .type = type});
    }
    if (operand.uses[reduced] && !operand.panels && (operand.uses[columns] || extents[columns] == 1)) {
      votes += nest.lies_along_k(operand, columns) ? 1 : -1;
    }
  }
  along_k = votes > 0;
}

SharedTile sized(SharedTile tile, const Tiling& tiling) {
  // Tensor cores take either layout and the stored type. Plain arithmetic wants each k in one line.
  if (tiling.method != tensor_cores) {
    tile.lines_are_k = true;
    tile.type = arithmetic_type(tile.type);
  }
  tile.lines = tile.lines_are_k ? tiling.tile_k : tiling.block(tile.side);
  tile.length = tile.lines_are_k ? tiling.block(tile.side) : tiling.tile_k;
  tile.pitch = tile.length + tiling.pad / size_of(tile.type);
  return tile;
}

Geometry::Geometry(const Traits& traits, const Tiling& tiling) {
  const bool is_direct = tiling.method == direct;
  lanes = is_direct && traits.along_k && !tiling.packs(columns) ? reduced : columns;
  const std::int64_t k_lanes = lanes == reduced ? tiling.vector : 1;
  step = is_direct ? tiling.unroll * tiling.threads_k * k_lanes : tiling.tile_k;
  steps = ceil_div(traits.extents[reduced], step * tiling.split);
  row_blocks = ceil_div(traits.extents[rows], tiling.block(rows));
  column_blocks = ceil_div(traits.extents[columns], tiling.block(columns));
  tiles = row_blocks * column_blocks * traits.extents[batch] * tiling.split;
  blocks = traits.group ? traits.group->blocks : tiling.blocks > 0 ? std::min(tiles, tiling.blocks) : tiles;

  const std::int64_t element_bytes = size_of(traits.arithmetic);
  const std::int64_t sums = tiling.tile_m * tiling.tile_n;
  std::int64_t register_bytes = (sums + tiling.tile_m + tiling.tile_n) * k_lanes * element_bytes;
  if (tiling.threads_k > 1) {
    shared_bytes = tiling.threads() * sums * element_bytes;
  }
  for (std::size_t i = 0; !is_direct && i < traits.shareable.size(); ++i) {
    const SharedTile tile = sized(traits.shareable[i], tiling);
    shared_bytes += round_up(tiling.buffers * tile.lines * tile.pitch * size_of(tile.type), 128);
    register_bytes += ceil_div(tile.lines * tile.length, tiling.threads()) * size_of(tile.type);
  }
  if (tiling.method == tensor_cores) {
    shared_bytes += ceil_div(tiling.threads(), warp_threads) * fragment * fragment * element_bytes;
  }
  shared_bytes += traits.group ? traits.group->shared_bytes : 0;
  registers = 24 + register_bytes / 4;
}

} // namespace ridgeline::schedule::gpu
