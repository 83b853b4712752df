#include "core/compiler/schedule/cpu/nest_space.h"

#include "core/base/error.h"

#include <algorithm>

namespace ridgeline::schedule {
namespace {

constexpr std::int64_t max_parts_per_thread = 8;
// Multiply-adds in a windowed tile, whose code grows with them.
constexpr std::int64_t max_unrolled_terms = 512;
// Each gets a panel of its own.
constexpr std::size_t max_copied_reads = 4;
// A tile's step has code for each read of each register, so a step of many reads is not unrolled.
constexpr std::int64_t max_unrolled_reads = 24;

// Equal blocks of at most `maximum` elements, or one block if that covers the whole side.
std::int64_t choose_block(Side& side, const Roles::Side& role, std::int64_t maximum) {
  const std::int64_t tiles = side.part_tiles();
  const std::int64_t fitting =
      maximum >= role.extent * role.lines ? tiles : std::max<std::int64_t>(1, maximum / side.tile);
  return side.block = ceil_div(tiles, ceil_div(tiles, fitting));
}

std::int64_t set_flag(bool& flag, bool value) {
  flag = value;
  return value ? 1 : 0;
}

} // namespace

NestSpace::NestSpace(Nest nest, const std::vector<Buffer>& buffers, Type type, Target target)
    : nest_(std::move(nest)), target_(std::move(target)), element_bytes_(size_of(type)) {
  for (const Operand& read : nest_.reads) {
    narrow_.push_back(size_of(buffers[read.view.buffer].type) < 4);
  }
  writes_narrow_ = buffers[nest_.write.view.buffer].type != nest_.type;
  const int count = static_cast<int>(nest_.axes.size());
  const auto longer = [&](int axis, int other) {
    return other < 0 || nest_.axes[axis].extent > nest_.axes[other].extent;
  };
  std::vector<int> outputs;
  for (int axis = 0; axis < count; ++axis) {
    if (!nest_.axes[axis].reduced) {
      if (!nest_.sparsity || axis != nest_.sparsity->blocks_axis) {
        outputs.push_back(axis);
      }
      continue;
    }
    longest_axis_ = longer(axis, longest_axis_) ? axis : longest_axis_;
    const bool dense =
        std::ranges::any_of(nest_.reads, [&](const Operand& read) { return read.stride(axis) == 1; });
    dense_axis_ = dense && nest_.axes[axis].extent >= 4 && longer(axis, dense_axis_) ? axis : dense_axis_;
  }
  const int innermost = nest_.reduction_loops(longest_axis_, false).back();
  last_tap_extent_ = innermost == longest_axis_ ? 0 : nest_.axes[innermost].extent;

  roles_.resize(nest_.axes.size() * nest_.axes.size());
  for (const int columns : outputs) {
    for (const int rows : outputs) {
      if (rows != columns) {
        roles_[columns * count + rows] = assign_roles(nest_, buffers, rows, columns);
      }
    }
  }
  list_values(outputs);
}

std::optional<std::int64_t> NestSpace::apply_tile(Draft& draft, TilingKnob tiling_knob,
                                                  std::int64_t value) const {
  Tiling& t = draft.tiling;
  switch (tiling_knob) {
  case TilingKnob::columns:
    return draft.columns = value;
  case TilingKnob::rows:
    t.roles = &roles_[draft.columns * nest_.axes.size() + value];
    return value == draft.columns ? std::nullopt : std::optional(value);
  case TilingKnob::vector:
    t.dot = value == 1;
    t.k_axis = t.dot ? dense_axis_ : longest_axis_;
    return value;
  case TilingKnob::lanes:
    return t.lanes = value;
  case TilingKnob::nv: {
    const std::int64_t extent = t.roles->n.extent;
    const std::int64_t unit = t.dot ? 1 : t.lanes;
    t.vectors = std::min(value, ceil_div(extent, unit));
    t.n.tile = std::min(extent, t.vectors * unit);
    t.n.along = ceil_div(extent, t.n.tile);
    t.n.full = extent / t.n.tile;
    t.n.edge = extent - (t.n.along - 1) * t.n.tile;
    t.n.tiles = t.n.along * t.roles->n.lines;
    return t.vectors;
  }
  default: {
    // Tiles differ by one row at most, since a last tile of a few rows would run far below the peak.
    const std::int64_t extent = t.roles->m.extent;
    t.m.along = ceil_div(extent, value);
    t.m.tile = ceil_div(extent, t.m.along);
    t.m.edge = extent / t.m.along;
    t.m.full = t.m.tile == t.m.edge ? t.m.along : extent % t.m.along;
    t.m.tiles = t.m.along * t.roles->m.lines;
    const std::int64_t sums = t.m.tile * t.vectors;
    const bool fits =
        sums < target_.vector_registers() && (!nest_.windowed || sums * nest_.terms() <= max_unrolled_terms);
    return fits ? std::optional(t.m.tile) : std::nullopt;
  }
  }
}

std::optional<std::int64_t> NestSpace::apply_blocks(Tiling& t, TilingKnob tiling_knob,
                                                    std::int64_t value) const {
  const auto split = [&](std::int64_t& parts, std::int64_t maximum) {
    parts = value;
    const bool fits = value <= maximum && t.parts() * t.k_pieces <= max_parts_per_thread * target_.threads;
    return fits ? std::optional(value) : std::nullopt;
  };
  switch (tiling_knob) {
  case TilingKnob::split_k: {
    const std::int64_t extent = nest_.axes[t.k_axis].extent;
    t.k_pieces = value;
    t.k_extent = extent / value;
    return value == 1 || (nest_.extents[t.k_axis].is_fixed() && extent % value == 0 && t.k_extent > 1 &&
                          nest_.value_reads > 0)
               ? std::optional(value)
               : std::nullopt;
  }
  case TilingKnob::split_b:
    return split(t.batch_parts, t.roles->batch);
  case TilingKnob::split_m:
    return split(t.m.parts, t.m.tiles);
  case TilingKnob::split_n:
    return split(t.n.parts, t.n.tiles);
  case TilingKnob::kc: {
    // Equal blocks, in whole vectors or cache lines where they are long enough.
    const std::int64_t equal = ceil_div(t.k_extent, ceil_div(t.k_extent, value));
    return t.k_block = std::min(t.k_extent, round_up(equal, t.dot ? t.lanes : equal > 64 ? 16 : 8));
  }
  case TilingKnob::nc:
    return choose_block(t.n, t.roles->n, value);
  case TilingKnob::mc:
    return choose_block(t.m, t.roles->m, value);
  case TilingKnob::blocks:
    return 1 - set_flag(t.n_blocks_outer, value == 0 || (t.m.blocks() == 1 && t.n.blocks() == 1));
  default:
    return set_flag(t.n_tiles_outer, value == 1 && (t.m.block > 1 || t.n.block > 1));
  }
}

std::optional<std::int64_t> NestSpace::apply_memory(Tiling& t, TilingKnob tiling_knob,
                                                    std::int64_t value) const {
  const auto pack = [&](Side& side, const Roles::Side& role) -> std::optional<std::int64_t> {
    const bool is_masked = nest_.windowed && std::ranges::any_of(role.reads, [&](int read) {
                             return !nest_.reads[read].guards.empty();
                           });
    side.pack = t.dot || role.reads.empty() || is_masked ? Pack::none : static_cast<Pack>(value);
    // A sparse tile visits too little to fill a panel, and copying the sparse factor would copy its zeros.
    const bool suits_pattern =
        !nest_.sparsity ||
        (side.pack != Pack::fused &&
         (side.pack != Pack::copy || std::ranges::count(role.reads, nest_.sparsity->read) == 0));
    const bool is_copied = side.pack == Pack::copy || side.pack == Pack::fused;
    const bool fits = suits_pattern && (!is_copied || role.reads.size() <= max_copied_reads) &&
                      (side.pack != Pack::once || !role.constants.empty()) &&
                      (side.pack != Pack::fused || (t.n_blocks_outer ? t.m.part_tiles() : t.m.block) > 1);
    return fits ? std::optional(static_cast<std::int64_t>(side.pack)) : std::nullopt;
  };
  const std::int64_t column_stride = nest_.write.stride(t.roles->n.axis);
  switch (tiling_knob) {
  case TilingKnob::pack_n:
    return pack(t.n, t.roles->n);
  case TilingKnob::pack_m:
    return pack(t.m, t.roles->m);
  case TilingKnob::unroll: {
    const std::int64_t steps = t.dot                  ? t.k_block / t.lanes
                               : last_tap_extent_ > 0 ? last_tap_extent_
                               : nest_.sparsity       ? nest_.sparsity->pattern->block_columns
                                                      : t.k_block;
    const std::int64_t room =
        max_unrolled_reads / std::max<std::int64_t>(static_cast<std::int64_t>(nest_.value_reads), 3);
    return t.unroll = std::clamp<std::int64_t>(std::min(steps, room), 1, value);
  }
  case TilingKnob::prefetch: {
    // Where k is an operand's outer dimension, the last steps fetch whatever lies past its end. That is free
    // among the runner's guard pages, and costly in a caller's heap, so it must stay a small share.
    const Pack streamed = (t.n_tiles_outer ? t.m : t.n).pack;
    const bool overruns =
        (streamed == Pack::none || streamed == Pack::fused) &&
        std::ranges::any_of((t.n_tiles_outer ? t.roles->m : t.roles->n).reads,
                            [&](int read) { return nest_.reads[read].stride(t.k_axis) > 1; });
    t.prefetch = value;
    while (overruns && 8 * t.prefetch > nest_.terms()) {
      t.prefetch = t.prefetch > 4 ? t.prefetch / 2 : 0;
    }
    return t.prefetch;
  }
  case TilingKnob::ahead: {
    if (!nest_.upcoming.empty()) {
      return set_flag(t.fetches_upcoming, value == 2);
    }
    const Side& side = t.n_tiles_outer ? t.n : t.m;
    const std::vector<int>& reads = (t.n_tiles_outer ? t.roles->n : t.roles->m).reads;
    const bool in_rows = side.pack == Pack::none && std::ranges::any_of(reads, [&](int read) {
                           return nest_.reads[read].stride(t.k_axis) == 1;
                         });
    const auto is_dense = [&](int read) { return nest_.reads[read].stride(t.roles->n.axis) == 1; };
    const bool repacks = t.n_blocks_outer && (t.n.pack == Pack::copy || t.n.pack == Pack::fused) &&
                         t.k_blocks() * t.n.blocks() > 1;
    const std::int64_t block = set_flag(t.fetches_block, value == 2 && repacks && last_tap_extent_ == 0 &&
                                                             is_dense(t.roles->n.reads.front()));
    return 2 * block + set_flag(t.fetches_panel, value >= 1 && (side.pack == Pack::once || in_rows));
  }
  case TilingKnob::prefetch_out:
    return set_flag(t.prefetch_output, value == 1 && !t.dot && column_stride == 1);
  case TilingKnob::partials:
    // Reloading sums from an output whose columns are far apart would cost a gather for each register, and a
    // narrow output would round them.
    return set_flag(t.scratch_partials,
                    t.k_blocks() > 1 && (value == 1 || writes_narrow_ || (!t.dot && column_stride != 1)));
  default:
    return set_flag(t.stream, value == 1 && nest_.may_stream && !t.dot && column_stride == 1 &&
                                  t.n.tile >= t.lanes && (t.k_blocks() == 1 || t.scratch_partials) &&
                                  nest_.write.view.strides[t.roles->m.axis].is_multiple_of(t.lanes));
  }
}

std::optional<std::int64_t> NestSpace::apply(Draft& draft, TilingKnob tiling_knob, std::int64_t value) const {
  return tiling_knob <= TilingKnob::mr      ? apply_tile(draft, tiling_knob, value)
         : tiling_knob <= TilingKnob::tiles ? apply_blocks(draft.tiling, tiling_knob, value)
                                            : apply_memory(draft.tiling, tiling_knob, value);
}

// Values with the same effect are adjacent, and the first of them is the canonical one.
std::optional<std::uint32_t> NestSpace::canonical(const Draft& draft, TilingKnob tiling_knob,
                                                  std::uint32_t position) const {
  Draft trial = draft;
  const auto effect = apply(trial, tiling_knob, values(tiling_knob)[position]);
  while (effect && position > 0 && apply(trial, tiling_knob, values(tiling_knob)[position - 1]) == effect) {
    --position;
  }
  return effect ? std::optional(position) : std::nullopt;
}

std::optional<std::uint32_t> NestSpace::canonicalise(const Setting& setting, TilingKnob tiling_knob) const {
  Draft draft;
  const auto index = static_cast<std::size_t>(tiling_knob);
  for (std::size_t before = 0; before < index; ++before) {
    if (!apply(draft, static_cast<TilingKnob>(before), values_[before][setting[before]])) {
      return std::nullopt;
    }
  }
  return canonical(draft, tiling_knob, setting[index]);
}

Tiling NestSpace::repair(Setting& setting) const {
  Draft draft;
  for (std::size_t index = 0; index < tiling_knob_count; ++index) {
    const auto tiling_knob = static_cast<TilingKnob>(index);
    const auto count = static_cast<std::uint32_t>(values_[index].size());
    std::optional<std::uint32_t> position;
    for (std::uint32_t distance = 0; !position && distance < count; ++distance) {
      if (distance <= setting[index]) {
        position = canonical(draft, tiling_knob, setting[index] - distance);
      }
      if (!position && setting[index] + distance < count) {
        position = canonical(draft, tiling_knob, setting[index] + distance);
      }
    }
    if (!position || !apply(draft, tiling_knob, values_[index][*position])) {
      throw InternalError("the knob " + knob(tiling_knob).name + " has no allowed value");
    }
    setting[index] = *position;
  }
  return draft.tiling;
}

} // namespace ridgeline::schedule
