#include "core/compiler/schedule/gpu/cost_model.h"

#include <algorithm>
#include <cmath>

namespace ridgeline::schedule::gpu {
namespace {

double real(std::int64_t count) {
  return static_cast<double>(count);
}

double operations(const tensor::Expr& expr) {
  double count = expr.operands.empty() ? 0 : expr.op >= tensor::Op::sqrt ? 12 : 1;
  for (const tensor::Expr& operand : expr.operands) {
    count += operations(operand);
  }
  return count;
}

// What the two models share.
struct Counts {
  Counts(const NestSpace& space, const Tiling& tiling)
      : nest(space.nest()), traits(space.traits()), t(tiling), geometry(traits, t),
        units(space.gpu().compute_units), element_bytes(size_of(traits.storage)),
        turns(traits.group ? real(traits.group->turns()) : 1), tiles(turns * real(geometry.tiles)),
        outputs(turns * real(traits.extents[batch] * traits.extents[rows] * traits.extents[columns])),
        sums(real(t.tile_m * t.tile_n)), work(std::max(1.0, operations(nest.value))),
        terms(real(geometry.steps * (t.method == direct ? t.unroll : t.tile_k))),
        rounds(std::ceil(real(geometry.blocks) / units) * tiles / real(geometry.blocks)) {}

  // The elements of a read that a thread, or a block, needs for one term.
  [[nodiscard]] double in_thread(const Access& read) const {
    return real((read.uses[rows] ? t.tile_m : 1) * (read.uses[columns] ? t.tile_n : 1));
  }
  [[nodiscard]] double in_block(const Access& read) const {
    return real((read.uses[rows] ? t.block(rows) : 1) * (read.uses[columns] ? t.block(columns) : 1));
  }
  // Instructions that find an element of a read, beyond a step of a pointer.
  [[nodiscard]] double indexing(const Access& read) const {
    const std::vector<int>& axes = nest.groups[reduced];
    const bool divides = axes.size() > 1 && t.unroll % nest.axes[axes.back()].extent != 0;
    return real(std::ssize(read.guards) + 3 * std::ssize(read.offset.quotients)) * (divides ? 3 : 1.5);
  }
  // Instructions that compute an element of a read from its parts.
  [[nodiscard]] static double unpacking(const Access& read) {
    return read.prologue ? operations(*read.prologue) + real(std::ssize(read.parts)) / 2 : 0;
  }
  // The nests of a group share one launch.
  [[nodiscard]] double launches() const { return traits.group ? 0.4 : 1; }
  [[nodiscard]] double cached_bytes() const {
    double elements = 0;
    for (std::size_t read = 0; read < nest.value_reads; ++read) {
      elements += in_block(nest.reads[read]) *
                  (nest.reads[read].uses[reduced] ? real(geometry.steps * geometry.step) : 1);
    }
    return (elements * tiles + outputs * real(2 * t.split - 1)) * element_bytes;
  }
  [[nodiscard]] double combined_bytes() const {
    return t.split > 1 ? outputs * real((t.split + 1) * size_of(traits.arithmetic)) : 0;
  }
  [[nodiscard]] double memory_bytes() const {
    return (traits.memory_elements + outputs * real(t.split - 1)) * element_bytes;
  }

  const Nest& nest;
  const Traits& traits;
  const Tiling& t;
  Geometry geometry;
  double units;
  double element_bytes;
  double turns;
  double tiles;
  double outputs;
  double sums;   // That a thread holds.
  double work;   // Operations for each term.
  double terms;  // That a thread adds to each sum.
  double rounds; // Tiles for the busiest compute unit.
};

// In issue slots: a multiprocessor has four for each cycle, but serves one line of memory.
double direct_loads(const Counts& c, const Access& read) {
  const Tiling& t = c.t;
  const Group along = c.geometry.lanes;
  const double neighbours = real(std::min(warp_threads, along == reduced ? t.threads_k : t.threads_n));
  const bool is_dense = c.nest.stride(read, along) == 1 && read.guards.empty();
  const double width = read.uses[along] && is_dense ? real(t.vector) : 1;
  const double elements = c.in_thread(read) * (along == reduced && read.uses[reduced] ? real(t.vector) : 1);
  const double stride_bytes = real(c.nest.stride(read, along) * t.vector) * c.element_bytes;
  const double lines =
      std::clamp(stride_bytes * neighbours / 128, 1.0, neighbours) * real(warp_threads) / neighbours;
  return elements / width * (4 * lines + c.indexing(read)) + elements * Counts::unpacking(read);
}

double staged_loads(const Counts& c) {
  const Tiling& t = c.t;
  const double held = real(t.tile_m + t.tile_n);
  const double wide = real(std::min<std::int64_t>(t.vector, 4));
  // With whole rows in a warp, the columns' vectors need more than one pass of the banks.
  const double conflicts = t.warp_n == 0 && t.threads_n > 8 ? 1.2 : 1;
  double loads = t.method == tensor_cores ? real(t.tile_m * warp_rows + t.tile_n * warp_columns) / 16 *
                                                (t.pad == 16   ? 1
                                                 : t.pad == 32 ? 1.5
                                                               : 3)
                                          : held * (0.8 + 3.2 / wide) * conflicts;
  for (const SharedTile& tile : c.traits.shareable) {
    const Access& read = c.nest.reads[tile.read];
    const double width = read.guards.empty() ? real(t.vector) : 1;
    const double transposing = tile.lines_are_k || t.method == tensor_cores
                                   ? 0
                                   : std::max(4.0, real(t.tile_k) / (t.pad == 16 ? 2 : 1));
    const double run_bytes = real(tile.lines_are_k ? t.block(tile.side) : t.tile_k) * c.element_bytes;
    loads += c.in_block(read) / real(t.threads()) *
             ((8 + c.indexing(read)) / width + c.element_bytes * std::max(1.0, 32 / run_bytes) + transposing +
              Counts::unpacking(read));
  }
  return loads;
}

Cost gpu_cost(const Counts& c, const Gpu& gpu) {
  constexpr double cycles_per_s = 1.5e9;
  constexpr double latency_cycles = 500;
  constexpr double launch_s = 3e-6;
  const Tiling& t = c.t;
  Cost cost{.cached_bytes = c.cached_bytes()};
  cost.math = c.sums * c.work * (c.geometry.lanes == reduced ? real(t.vector) : 1) *
              (t.method == tensor_cores           ? 1.0 / 12
               : c.traits.arithmetic == Type::f64 ? 2
                                                  : 1);
  cost.loads = t.method == direct ? 0 : staged_loads(c);
  for (std::size_t read = 0; t.method == direct && read < c.nest.value_reads; ++read) {
    cost.loads += direct_loads(c, c.nest.reads[read]);
  }
  const double warps = real(ceil_div(t.threads(), warp_threads));
  // Left alone, a compiler takes more registers than it needs.
  const double registers = real(c.geometry.registers) * (t.resident > 1 ? 1 : 1.25);
  const double resident =
      std::max(1.0, std::floor(std::min({16.0, 48 / warps, 2048 / (warps * registers),
                                         std::ceil(real(c.geometry.blocks) / c.units),
                                         real(gpu.shared_bytes) / real(c.geometry.shared_bytes + 1)})));
  const double ready = resident * warps * std::min(4.0, std::sqrt(c.sums) / 2);
  cost.hiding = std::min(1.0, resident * warps / 4) * ready / (ready + 3);

  // A block that is alone leaves its multiprocessor idle at each barrier.
  cost.hiding *= t.method != direct && resident == 1 ? 1 - 0.003 * warps : 1;
  // Near its cap on registers, the compiler cannot load ahead, or spills.
  const double cap = std::min(255.0, 65536 / real(t.threads() * t.resident));
  cost.hiding *= real(c.geometry.registers) > std::max(0.83 * cap, std::min(cap, 120.0)) ? 0.92 : 1;

  const double steps = real(c.geometry.steps);
  const double per_term =
      std::max(cost.math, cost.loads) + 0.25 * std::min(cost.math, cost.loads) + 3 / real(t.unroll);
  const double store_width = c.geometry.lanes == columns ? real(t.vector) : 1;
  const double ending = 30 + c.sums * (4 + 8 / store_width + 12 * std::log2(real(t.threads_k)));
  const double slots =
      c.terms * per_term + ending + (t.method == direct ? 0 : steps * (t.buffers == 2 ? 15 : 40));
  const double busy_cycles = c.rounds * warps * slots / 4 / cost.hiding;
  const double waiting_cycles =
      c.rounds / resident * (steps * (t.method == direct ? 1 : 0.6) + 1) * latency_cycles;
  const double bytes_per_s = gpu.rated_bytes_per_s > 0 ? gpu.rated_bytes_per_s : 12e9 * c.units;
  const double cache_s = cost.cached_bytes / (bytes_per_s * (2.5 + 0.1 * std::log2(real(t.swizzle))));
  const std::array times_s{busy_cycles / cycles_per_s, waiting_cycles / cycles_per_s, cache_s,
                           c.memory_bytes() / bytes_per_s};
  const double longest_s = std::ranges::max(times_s);
  cost.time_s = 0.85 * longest_s + 0.15 * (times_s[0] + times_s[1] + times_s[2] + times_s[3]) +
                c.launches() * launch_s + (t.split > 1 ? launch_s + c.combined_bytes() / bytes_per_s : 0);
  return cost;
}

// A core runs a block's threads one after another, so each thread is a register tile in a loop.
Cost cpu_cost(const Counts& c, const Gpu& gpu) {
  constexpr double cycles_per_s = 3e9;
  constexpr double launch_s = 2e-5;
  constexpr double near_cache_bytes = 512 << 10; // OpenCL reports only the last level.
  const Tiling& t = c.t;
  const double lanes = real(t.vector);
  const double vectors = c.geometry.lanes == columns ? c.sums / lanes : c.sums;
  Cost cost{.math = vectors * c.work, .cached_bytes = c.cached_bytes()};
  double packing_cycles = 0;
  double column_bytes = 0;
  for (std::size_t position = 0; position < c.nest.value_reads; ++position) {
    const Access& read = c.nest.reads[position];
    const std::optional<Group> side = c.nest.side_of(position);
    const bool is_packed = side && t.packs(*side);
    const bool has_lanes = read.uses[c.geometry.lanes];
    const bool is_dense = c.nest.stride(read, c.geometry.lanes) == 1;
    const double count = c.in_thread(read) / (has_lanes && c.geometry.lanes == columns ? lanes : 1);
    const double plain =
        (has_lanes && !is_dense ? lanes : 1) * (1 + c.indexing(read)) * (c.element_bytes == 2 ? 3 : 1) +
        Counts::unpacking(read);
    // A long stride defeats the prefetcher, and falls on few sets of the cache.
    const bool jumps = real(c.nest.stride(read, reduced)) * c.element_bytes >= 512;
    cost.loads += is_packed ? count : count * plain + (jumps ? 8 + 2 * count : 0);
    if (is_packed) {
      packing_cycles += real(c.traits.extents[*side] * c.traits.extents[reduced] * c.traits.extents[batch]) *
                        (*side == columns && is_dense ? 0.7 : 2) *
                        (1 + c.indexing(read) / 2 + Counts::unpacking(read) / lanes);
    }
    column_bytes += side == columns ? c.in_block(read) * c.terms * c.element_bytes : 0;
  }
  const double registers = gpu.vector_bytes >= 64 ? 32 : 16;
  const double held = vectors + (t.tile_m > 1 ? vectors / real(t.tile_m) + 1 : 1);
  cost.loads += 3 * std::max(0.0, held - registers);
  cost.hiding = t.method == staged ? 0.2 : column_bytes > 0.6 * near_cache_bytes ? 0.85 : 1;
  // Two multiply-adds and two loads in a cycle, and four cycles from one sum to its next.
  const double per_term = std::max({cost.math / 2, cost.loads / 2, c.terms > 1 ? 4.0 : 0.0}) +
                          0.1 * cost.loads + 0.5 / real(t.unroll);
  const double block_cycles = 300 + real(t.threads()) * (c.terms * per_term + 10 + 2 * vectors);
  // Cores do not finish together, so a few large blocks leave one waiting.
  const double cycles =
      (c.rounds + 0.5) * block_cycles / cost.hiding + (packing_cycles + cost.cached_bytes / 48) / c.units;
  cost.time_s = cycles / cycles_per_s + (c.memory_bytes() + c.combined_bytes()) / 4e10 +
                launch_s * (c.launches() + (t.packs(rows) ? 1 : 0) + (t.packs(columns) ? 1 : 0) +
                            (t.split > 1 ? 1 : 0));
  return cost;
}

} // namespace

Cost cost_of(const NestSpace& space, const Tiling& tiling) {
  const Counts counts(space, tiling);
  return space.gpu().is_cpu ? cpu_cost(counts, space.gpu()) : gpu_cost(counts, space.gpu());
}

} // namespace ridgeline::schedule::gpu
