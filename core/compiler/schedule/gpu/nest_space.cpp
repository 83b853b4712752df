#include "core/compiler/schedule/gpu/nest_space.h"

#include <algorithm>

namespace ridgeline::schedule::gpu {
namespace {

constexpr std::int64_t max_registers = 255;
constexpr std::int64_t block_registers = 65536;
// What every CUDA architecture can hold on one multiprocessor.
constexpr std::int64_t max_resident_threads = 1024;
constexpr double max_scratch_bytes = 1 << 30;
// Statements in the unrolled loop, past which a build takes seconds.
constexpr std::int64_t max_unrolled = 2048;

// The smallest value of each knob under a method.
Tiling minimum(std::int64_t method) {
  if (method != tensor_cores) {
    return {};
  }
  return {.tile_n = fragment / warp_columns,
          .tile_m = fragment / warp_rows,
          .threads_n = warp_columns,
          .threads_m = warp_rows,
          .tile_k = fragment,
          .unroll = fragment};
}

} // namespace

NestSpace::NestSpace(Nest nest, const std::vector<Buffer>& buffers, const Target& target,
                     std::shared_ptr<const BlockGroup> group)
    : nest_(std::move(nest)), traits_(nest_, buffers, std::move(group)), target_(target) {
  for (const TilingKnob& tiling_knob : tiling_knobs()) {
    values_.push_back(candidates_in_group(tiling_knob.member).value_or(candidates(tiling_knob.member)));
    last_choice_ = values_.back().size() > 1 ? values_.size() - 1 : last_choice_;
  }
}

std::uint32_t NestSpace::position(std::size_t tiling_knob, std::int64_t value) const {
  return std::ranges::find(values_[tiling_knob], value) - values_[tiling_knob].begin();
}

Tiling NestSpace::tiling(const Setting& setting) const {
  Tiling result;
  for (std::size_t tiling_knob = 0; tiling_knob < setting.size(); ++tiling_knob) {
    result.*tiling_knobs()[tiling_knob].member = values_[tiling_knob][setting[tiling_knob]];
  }
  return result;
}

NestSpace::Member NestSpace::last_thread_knob(const Tiling& tiling) const {
  return tiling.method == direct && traits_.extents[reduced] > 1 ? &Tiling::threads_k : &Tiling::threads_m;
}

// The one value of a knob that has no effect, given those before it.
std::optional<std::int64_t> NestSpace::forced(const Tiling& t, const Geometry& geometry,
                                              Member tiling_knob) const {
  if (traits_.group && tiling_knob == last_thread_knob(t)) {
    return traits_.group->threads / (t.threads() / t.*tiling_knob);
  }
  const bool is_idle = t.method == direct
                           ? tiling_knob == &Tiling::tile_k || tiling_knob == &Tiling::buffers ||
                                 tiling_knob == &Tiling::pad || tiling_knob == &Tiling::warp_n ||
                                 tiling_knob == &Tiling::resident
                           : tiling_knob == &Tiling::pack || tiling_knob == &Tiling::threads_k;
  if (is_idle || (tiling_knob == &Tiling::buffers && geometry.steps == 1) ||
      (tiling_knob == &Tiling::warp_n && (t.method == tensor_cores || t.warp_n >= t.threads_n)) ||
      (tiling_knob == &Tiling::swizzle && geometry.column_blocks == 1) ||
      (tiling_knob == &Tiling::blocks && t.blocks >= geometry.tiles)) {
    return Tiling().*tiling_knob;
  }
  return std::nullopt;
}

bool NestSpace::is_sensible(const Tiling& t, const Geometry& geometry, Member tiling_knob) const {
  const auto [batches, m, n, k] = traits_.extents;
  const std::int64_t value = t.*tiling_knob;
  const std::int64_t smallest = minimum(t.method).*tiling_knob;
  // Half of it would not do.
  const auto is_needed = [&](std::int64_t span, std::int64_t extent) {
    return value == smallest || span / 2 < extent;
  };
  const std::int64_t column_lanes = geometry.lanes == columns && t.method != tensor_cores ? t.vector : 1;
  const std::int64_t element_bytes = size_of(traits_.arithmetic);
  const auto is_small = [&](double elements) {
    const auto maximum = static_cast<double>(gpu().max_buffer_bytes > 0 ? gpu().max_buffer_bytes : INT64_MAX);
    return elements * static_cast<double>(element_bytes) <= std::min(maximum, max_scratch_bytes);
  };
  if (value < smallest) {
    return false;
  }
  if (tiling_knob == &Tiling::pack) {
    return std::ranges::all_of(std::array{rows, columns}, [&](Group side) {
      return !t.packs(side) ||
             (std::ranges::count(traits_.shareable, side, &SharedTile::side) > 0 && !nest_.is_ranged(batch) &&
              !nest_.is_ranged(side) && !nest_.is_ranged(reduced) &&
              is_small(static_cast<double>(batches * (traits_.extents[side] + 64)) * static_cast<double>(k)));
    });
  }
  if (tiling_knob == &Tiling::vector) {
    return geometry.lanes == reduced ? (nest_.is_ranged(reduced) ? value == 1 : k % value == 0)
                                     : t.method == tensor_cores || is_needed(value, n);
  }
  if (tiling_knob == &Tiling::tile_n) {
    return value % column_lanes == 0 && is_needed(value * t.threads_n, n) && value / column_lanes <= 16;
  }
  if (tiling_knob == &Tiling::tile_m) {
    return is_needed(value * t.threads_m, m) && (!gpu().is_cpu || value * t.tile_n / column_lanes <= 32);
  }
  if (tiling_knob == &Tiling::threads_n) {
    return is_needed(t.block(columns), n);
  }
  if (tiling_knob == &Tiling::threads_m) {
    return is_needed(t.block(rows), m) ||
           (traits_.group && t.threads_m * t.threads_n == traits_.group->threads);
  }
  if (tiling_knob == &Tiling::threads_k) {
    return is_needed(geometry.step, k);
  }
  if (tiling_knob == &Tiling::tile_k) {
    return is_needed(value, k);
  }
  if (tiling_knob == &Tiling::unroll) {
    const std::int64_t statements = value * t.tile_m * t.tile_n / (gpu().is_cpu ? column_lanes : 1);
    return t.method == tensor_cores ? value % fragment == 0 && t.tile_k % value == 0
           : t.method == staged
               ? t.tile_k % value == 0 && statements <= max_unrolled
               : is_needed(geometry.step, k) && (value == 1 || statements <= max_unrolled / 8);
  }
  if (tiling_knob == &Tiling::split) {
    // No piece is empty, and the output alone would not fill the device many times over.
    return value == 1 ||
           ((value - 1) * geometry.steps * geometry.step < k && geometry.tiles <= 64 * gpu().compute_units &&
            is_small(static_cast<double>(batches * m * n) * static_cast<double>(value)));
  }
  if (tiling_knob == &Tiling::warp_n) {
    return value == 0 || t.threads_m % (warp_threads / value) == 0;
  }
  if (tiling_knob == &Tiling::swizzle) {
    return geometry.row_blocks % value == 0;
  }
  if (tiling_knob == &Tiling::resident) {
    return value == 1 || (value * t.threads() <= max_resident_threads &&
                          value * geometry.shared_bytes <= gpu().shared_bytes &&
                          value * t.threads() * max_registers > block_registers);
  }
  return true;
}

bool NestSpace::fits(const Tiling& t, const Geometry& geometry) const {
  return (!traits_.group || t.threads() == traits_.group->threads) &&
         t.threads() <= std::min(gpu().max_threads, gpu().max_block[0]) && t.threads() <= 1024 &&
         geometry.shared_bytes <= gpu().shared_bytes &&
         (gpu().is_cpu ? geometry.registers <= 1024
                       : geometry.registers <= max_registers &&
                             geometry.registers * t.threads() * t.resident <= block_registers);
}

std::optional<std::int64_t> NestSpace::canonicalise(Tiling tiling, std::size_t tiling_knob) const {
  const std::vector<TilingKnob>& all = tiling_knobs();
  const Tiling smallest = minimum(tiling.method);
  for (std::size_t later = tiling_knob + 1; later < all.size(); ++later) {
    tiling.*all[later].member = smallest.*all[later].member;
  }
  const Member member = all[tiling_knob].member;
  const Geometry geometry(traits_, tiling);
  const std::optional<std::int64_t> only = forced(tiling, geometry, member);
  // The last choice judges the size of the grid, even where `blocks` is no choice.
  if (tiling_knob >= last_choice_) {
    tiling.*member = only.value_or(tiling.*member);
    if (Geometry(traits_, tiling).blocks > gpu().max_grid[0]) {
      return std::nullopt;
    }
  }
  if (only || !is_sensible(tiling, geometry, member)) {
    return only;
  }
  // With the later knobs at their least, so that what fits here leaves them a value. In a group, one of them
  // takes up the threads that are left.
  Tiling whole = tiling;
  if (traits_.group && tiling.threads() < traits_.group->threads) {
    whole.*(member == &Tiling::threads_m ? &Tiling::threads_k : &Tiling::threads_m) *=
        traits_.group->threads / tiling.threads();
  }
  return fits(whole, whole == tiling ? geometry : Geometry(traits_, whole)) ? std::optional(tiling.*member)
                                                                            : std::nullopt;
}

std::optional<Tiling> NestSpace::repair(Tiling tiling) const {
  for (std::size_t tiling_knob = 0; tiling_knob < values_.size(); ++tiling_knob) {
    std::int64_t& value = tiling.*tiling_knobs()[tiling_knob].member;
    const std::int64_t wanted = value;
    std::int64_t best = std::ranges::binary_search(values_[tiling_knob], wanted)
                            ? canonicalise(tiling, tiling_knob).value_or(-1)
                            : -1;
    const bool is_canonical = best >= 0;
    for (std::size_t i = 0; !is_canonical && i < values_[tiling_knob].size(); ++i) {
      value = values_[tiling_knob][i];
      const std::int64_t canonical = canonicalise(tiling, tiling_knob).value_or(-1);
      if (canonical >= 0 && (best < 0 || std::abs(canonical - wanted) < std::abs(best - wanted))) {
        best = canonical;
      }
    }
    if (best < 0) {
      return std::nullopt;
    }
    value = best;
  }
  return tiling;
}

} // namespace ridgeline::schedule::gpu
