#include "core/compiler/schedule/cpu/features.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ridgeline::schedule {
namespace {

template <typename Number>
float size(Number count) {
  return count > 0 ? static_cast<float>(std::log2(static_cast<double>(count))) : -1;
}

template <typename Choice>
float plain(Choice value) {
  return static_cast<float>(value);
}

double count_taps(const Nest& nest, const Tiling& t) {
  double taps = 1;
  for (int axis = 0; axis < std::ssize(nest.axes); ++axis) {
    taps *= nest.axes[axis].reduced && axis != t.k_axis ? static_cast<double>(nest.axes[axis].extent) : 1;
  }
  return taps;
}

// The longest stride of a side's operands along an axis, in bytes, as they lie before any packing.
std::int64_t stride_bytes(const NestSpace& space, const Roles::Side& role, int axis) {
  std::int64_t longest = 0;
  for (const int read : role.reads) {
    longest = std::max(longest, std::abs(space.nest().reads[read].stride(axis)));
  }
  return longest * space.element_bytes();
}

// The power of two in a stride says how few cache sets it falls on, and whether it splits lines.
float alignment(std::int64_t bytes) {
  return bytes == 0 ? -1 : plain(std::countr_zero(static_cast<std::uint64_t>(bytes)));
}

// What neither extents nor bytes show.
void add_choices(Description& description, const Tiling& t) {
  description.insert(description.end(), {{"lanes_along_k", plain(t.dot)},
                                         {"column_blocks_outer", plain(t.n_blocks_outer)},
                                         {"column_tiles_outer", plain(t.n_tiles_outer)},
                                         {"row_packing", plain(t.m.pack)},
                                         {"column_packing", plain(t.n.pack)},
                                         {"unrolling", size(t.unroll)},
                                         {"prefetch_steps", size(t.prefetch)},
                                         {"fetches_panel", plain(t.fetches_panel)},
                                         {"fetches_block", plain(t.fetches_block || t.fetches_upcoming)},
                                         {"fetches_output", plain(t.prefetch_output)},
                                         {"scratch_partials", plain(t.scratch_partials)},
                                         {"streams", plain(t.stream)}});
}

} // namespace

Description describe_loops(const NestSpace& space, const Tiling& t) {
  const Roles& roles = *t.roles;
  const std::int64_t row_pitch = stride_bytes(space, roles.m, roles.m.axis);
  const std::int64_t column_pitch = stride_bytes(space, roles.n, t.k_axis);
  const std::int64_t output_pitch = space.nest().write.stride(roles.m.axis) * space.element_bytes();
  Description description{
      {"threads", size(space.target().threads)},
      {"parts", size(t.parts() * t.k_pieces)},
      {"row_parts", size(t.m.parts)},
      {"column_parts", size(t.n.parts)},
      {"k_pieces", size(t.k_pieces)},
      {"batch", size(ceil_div(roles.batch, t.batch_parts))},
      {"row_blocks", size(t.m.blocks())},
      {"column_blocks", size(t.n.blocks())},
      {"k_blocks", size(t.k_blocks())},
      {"row_tiles", size(t.m.block)},
      {"column_tiles", size(t.n.block)},
      {"steps", size(t.k_block)},
      {"taps", size(count_taps(space.nest(), t))},
      {"tile_rows", size(t.m.tile)},
      {"tile_vectors", size(t.vectors)},
      {"vector_bytes", size(t.lanes * space.element_bytes())},
      {"accumulators", size(t.m.tile * t.vectors)},
      {"last_tile_share", plain(t.n.edge) / plain(t.n.tile)},
      {"row_stride", size(row_pitch)},
      {"row_alignment", alignment(row_pitch)},
      {"row_step_stride", size(stride_bytes(space, roles.m, t.k_axis))},
      {"column_stride", size(stride_bytes(space, roles.n, roles.n.axis))},
      {"column_step_stride", size(column_pitch)},
      {"column_step_alignment", alignment(column_pitch)},
      {"output_row_stride", size(output_pitch)},
      {"output_row_alignment", alignment(output_pitch)},
      {"output_column_stride", size(space.nest().write.stride(roles.n.axis) * space.element_bytes())}};
  add_choices(description, t);
  return description;
}

Description describe_bytes(const NestSpace& space, const Tiling& t) {
  struct Level {
    // Of the row operands, the column operands, the output, all three, and all three for each term computed.
    std::array<const char*, 5> names;
    std::int64_t row_tiles, column_tiles;
    double steps;
  };
  const double taps = count_taps(space.nest(), t);
  const double block_steps = static_cast<double>(t.k_block) * taps;
  const std::array<Level, 5> levels{{
      {{"step_rows", "step_columns", "step_output", "step_bytes", "step_per_term"},
       1,
       1,
       t.dot ? static_cast<double>(t.lanes) : 1},
      {{"tile_rows", "tile_columns", "tile_output", "tile_bytes", "tile_per_term"}, 1, 1, block_steps},
      {{"line_rows", "line_columns", "line_output", "line_bytes", "line_per_term"},
       t.n_tiles_outer ? t.m.block : 1,
       t.n_tiles_outer ? 1 : t.n.block,
       block_steps},
      {{"block_rows", "block_columns", "block_output", "block_bytes", "block_per_term"},
       t.m.block,
       t.n.block,
       block_steps},
      {{"part_rows", "part_columns", "part_output", "part_bytes", "part_per_term"},
       t.m.part_tiles(),
       t.n.part_tiles(),
       static_cast<double>(t.k_extent) * taps},
  }};
  const auto element = static_cast<double>(space.element_bytes());
  Description description;
  for (const Level& level : levels) {
    const auto rows = static_cast<double>(level.row_tiles * t.m.tile);
    const auto columns = static_cast<double>(level.column_tiles * t.n.tile);
    const double row_bytes = rows * level.steps * element * static_cast<double>(t.roles->m.reads.size());
    const double column_bytes =
        columns * level.steps * element * static_cast<double>(t.roles->n.reads.size());
    const double output_bytes = rows * columns * element;
    const double all = row_bytes + column_bytes + output_bytes;
    const std::array values{row_bytes, column_bytes, output_bytes, all, all / (rows * columns * level.steps)};
    for (std::size_t i = 0; i < values.size(); ++i) {
      description.emplace_back(level.names[i], size(values[i]));
    }
  }
  add_choices(description, t);
  return description;
}

} // namespace ridgeline::schedule
