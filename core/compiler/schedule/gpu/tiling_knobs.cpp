// The knobs, and the values that each may have on a device.
#include "core/compiler/schedule/gpu/nest_space.h"

#include <algorithm>

namespace ridgeline::schedule::gpu {
namespace {

using Values = std::vector<std::int64_t>;

// The powers of two up to `maximum`, as far as the first that covers `extent`.
Values powers(std::int64_t maximum, std::int64_t extent = INT64_MAX) {
  Values values{1};
  while (values.back() * 2 <= maximum && values.back() < extent) {
    values.push_back(values.back() * 2);
  }
  return values;
}

Values with(Values values, const Values& more, std::int64_t maximum = INT64_MAX) {
  std::ranges::copy_if(more, std::back_inserter(values),
                       [&](std::int64_t value) { return value <= maximum; });
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

// Unrolling by a window's width or area makes its indices constants.
Values window_sizes(const Nest& nest) {
  Values sizes;
  std::int64_t size = 1;
  for (auto axis = nest.groups[reduced].rbegin(); axis != nest.groups[reduced].rend() && size <= 49; ++axis) {
    sizes.push_back(size *= nest.axes[*axis].extent);
  }
  return sizes;
}

} // namespace

const std::vector<TilingKnob>& tiling_knobs() {
  static const std::vector<TilingKnob> all{
      {"method",
       &Tiling::method,
       "Operands come straight from memory, through shared memory, or go on to tensor cores",
       {"direct", "staged", "tensor_cores"}},
      {"pack",
       &Tiling::pack,
       "The side whose operands are first copied into panels",
       {"none", "columns", "rows", "both"}},
      {"vector", &Tiling::vector, "Elements in one load or store"},
      {"tile_n", &Tiling::tile_n, "Columns that a thread keeps in registers"},
      {"tile_m", &Tiling::tile_m, "Rows that a thread keeps in registers"},
      {"threads_n", &Tiling::threads_n, "A block's threads across the columns"},
      {"threads_m", &Tiling::threads_m, "A block's threads across the rows"},
      {"threads_k", &Tiling::threads_k, "Threads that share each reduction"},
      {"tile_k", &Tiling::tile_k, "Terms of the reduction that are staged at a time"},
      {"buffers", &Tiling::buffers, "Copies of each shared tile; with 2, a step needs one barrier, not two"},
      {"pad", &Tiling::pad, "Bytes after each line of a shared tile, against bank conflicts"},
      {"unroll", &Tiling::unroll, "Terms in one pass of the innermost loop"},
      {"split", &Tiling::split, "Pieces of the reduction, which a second kernel combines in order"},
      {"warp_n", &Tiling::warp_n, "A warp's threads across the columns; 0 fills whole rows of the block"},
      {"swizzle", &Tiling::swizzle, "Rows of blocks that advance together, to share the cache"},
      {"resident", &Tiling::resident, "Blocks that must fit on a multiprocessor, which caps registers"},
      {"blocks", &Tiling::blocks, "Blocks that loop over a map's tiles; 0 gives each tile its own"},
  };
  return all;
}

bool NestSpace::suits_tensor_cores() const {
  const std::vector<SharedTile>& tiles = traits_.shareable;
  return gpu().api == GpuApi::cuda && (!traits_.group || traits_.group->threads >= warp_threads) &&
         nest_.is_sum_of_products() && nest_.value_reads == 2 &&
         tensor::Stage{.value = nest_.value}.factors().size() == 2 && tiles.size() == 2 &&
         tiles[0].side != tiles[1].side && tiles[0].type == tiles[1].type && is_half(tiles[0].type) &&
         gpu().architecture >= (tiles[0].type == Type::f16 ? 70 : 80);
}

// A block of a group has a fixed number of threads, and no other kernel to help it.
std::optional<std::vector<std::int64_t>> NestSpace::candidates_in_group(Member tiling_knob) const {
  if (!traits_.group) {
    return std::nullopt;
  }
  if (tiling_knob == &Tiling::threads_m ||
      (tiling_knob == &Tiling::threads_k && traits_.extents[reduced] > 1)) {
    return powers(traits_.group->threads);
  }
  const bool is_fixed = tiling_knob == &Tiling::pack || tiling_knob == &Tiling::split ||
                        tiling_knob == &Tiling::swizzle || tiling_knob == &Tiling::resident ||
                        tiling_knob == &Tiling::blocks;
  return is_fixed ? std::optional(Values{Tiling().*tiling_knob}) : std::nullopt;
}

std::vector<std::int64_t> NestSpace::candidates(Member tiling_knob) const {
  const auto [batches, m, n, k] = traits_.extents;
  const bool on_cores = gpu().is_cpu;
  const bool stages = !traits_.shareable.empty();
  const bool tensor = suits_tensor_cores();
  const std::int64_t max_threads =
      traits_.group ? traits_.group->threads
                    : std::min({gpu().max_threads, gpu().max_block[0], std::int64_t{1024}});
  if (tiling_knob == &Tiling::method) {
    return tensor ? Values{direct, staged, tensor_cores} : stages ? Values{direct, staged} : Values{direct};
  }
  if (tiling_knob == &Tiling::pack) {
    return on_cores && stages ? Values{0, 1, 2, 3} : Values{0};
  }
  if (tiling_knob == &Tiling::vector) {
    const std::int64_t lanes = gpu().vector_bytes / size_of(on_cores ? traits_.arithmetic : traits_.storage);
    return powers(std::min<std::int64_t>(lanes, 16), std::max(n, k));
  }
  if (tiling_knob == &Tiling::tile_n) {
    return on_cores ? with(powers(64, n), {12, 24, 48}, n) : with(powers(16, n), {tensor ? 2 : 1});
  }
  if (tiling_knob == &Tiling::tile_m) {
    return on_cores ? with(powers(8, m), {3, 5, 6, 12}, m) : with(powers(16, m), {tensor ? 4 : 1});
  }
  if (tiling_knob == &Tiling::threads_n) {
    return with(powers(max_threads, n), {tensor ? warp_columns : 1});
  }
  if (tiling_knob == &Tiling::threads_m) {
    return with(powers(std::min<std::int64_t>(max_threads, 256), m), {tensor ? warp_rows : 1});
  }
  if (tiling_knob == &Tiling::threads_k) {
    return powers(on_cores ? 1 : max_threads, k / 2);
  }
  if (tiling_knob == &Tiling::tile_k) {
    return stages ? with(powers(64, k), {tensor ? fragment : 1}) : Values{1};
  }
  if (tiling_knob == &Tiling::buffers) {
    return stages ? Values{1, 2} : Values{1};
  }
  if (tiling_knob == &Tiling::pad) {
    return stages && !on_cores ? Values{0, 16, 32} : Values{0};
  }
  if (tiling_knob == &Tiling::unroll) {
    return with(with(powers(stages && !on_cores ? 64 : 8, k), window_sizes(nest_), 49),
                {tensor ? fragment : 1});
  }
  if (tiling_knob == &Tiling::split) {
    return powers(std::min<std::int64_t>(1024, k / 16));
  }
  if (tiling_knob == &Tiling::warp_n) {
    return stages && !on_cores ? Values{0, 4, 8} : Values{0};
  }
  if (tiling_knob == &Tiling::swizzle) {
    return stages ? powers(16, m) : Values{1};
  }
  if (tiling_knob == &Tiling::resident) {
    return stages && gpu().api == GpuApi::cuda ? Values{1, 2, 3, 4} : Values{1};
  }
  Values blocks{0};
  for (const std::int64_t each : k == 1 ? Values{1, 2, 4, 8, 16, 32} : Values()) {
    if (each * gpu().compute_units < batches * m * n) {
      blocks.push_back(each * gpu().compute_units);
    }
  }
  return blocks;
}

Knob NestSpace::knob(std::size_t tiling_knob) const {
  const TilingKnob& own = tiling_knobs()[tiling_knob];
  Knob result{.name = own.name, .help = own.help};
  for (const std::int64_t value : values_[tiling_knob]) {
    result.values.push_back(own.words.empty() ? Value(value) : Value(own.words[value]));
  }
  return result;
}

} // namespace ridgeline::schedule::gpu
