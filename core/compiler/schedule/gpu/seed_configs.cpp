#include "core/compiler/schedule/gpu/seed_configs.h"

#include "core/base/error.h"
#include "core/compiler/schedule/gpu/cost_model.h"

#include <algorithm>

namespace ridgeline::schedule::gpu {
namespace {

constexpr std::size_t max_starts = 10;
// A start may be guessed this many times slower than the best.
constexpr double max_lag = 2.5;

std::vector<Tiling> cpu_recipes(const NestSpace& space) {
  const std::int64_t lanes = space.gpu().vector_bytes / size_of(space.traits().arithmetic);
  std::vector<Tiling> recipes{
      {.vector = lanes, .tile_n = 4 * lanes, .threads_n = 64, .unroll = 4},
      {.vector = lanes, .tile_n = lanes, .tile_m = 4, .threads_n = 8, .threads_m = 8, .unroll = 9}};
  for (const std::int64_t pack : {1, 3, 0}) {
    for (const auto& [rows_held, vectors] : {std::pair(6, 2), std::pair(4, 3), std::pair(4, 2)}) {
      recipes.push_back({.pack = pack,
                         .vector = lanes,
                         .tile_n = vectors * lanes,
                         .tile_m = rows_held,
                         .threads_n = 4,
                         .threads_m = 16,
                         .unroll = 4});
    }
  }
  return recipes;
}

std::vector<Tiling> gpu_recipes() {
  std::vector<Tiling> recipes{{.vector = 8, .tile_n = 8, .threads_n = 256, .unroll = 4},
                              {.vector = 4, .tile_n = 4, .threads_n = 128, .unroll = 9},
                              {.vector = 4, .tile_n = 4, .tile_m = 4, .threads_n = 8, .threads_m = 16},
                              {.vector = 8, .threads_n = 4, .threads_k = 32, .unroll = 4},
                              {.vector = 4, .threads_k = 256, .unroll = 4, .split = 128}};
  // Blocks of 128×128, 128×256, 128×128 again on half the threads, and 64×64.
  constexpr std::array<std::array<std::int64_t, 6>, 5> shapes{{{8, 8, 16, 16, 8, 2},
                                                               {8, 8, 16, 16, 16, 2},
                                                               {8, 16, 16, 16, 8, 1},
                                                               {16, 8, 8, 16, 8, 1},
                                                               {4, 4, 16, 16, 16, 2}}};
  for (const auto& [tile_m, tile_n, threads_m, threads_n, tile_k, resident] : shapes) {
    Tiling tiling{.method = staged,
                  .vector = 4,
                  .tile_n = tile_n,
                  .tile_m = tile_m,
                  .threads_n = threads_n,
                  .threads_m = threads_m,
                  .tile_k = tile_k,
                  .buffers = 2,
                  .pad = 16,
                  .unroll = tile_k,
                  .warp_n = 8,
                  .swizzle = 8,
                  .resident = resident};
    recipes.push_back(tiling);
    tiling.method = tensor_cores;
    tiling.vector = 8;
    tiling.tile_k = tiling.unroll = std::min<std::int64_t>(4 * tile_k, 64);
    tiling.resident = 1;
    recipes.push_back(tiling);
  }
  return recipes;
}

// Turns one knob at a time for as long as the model gains.
Tiling descend(const NestSpace& space, Tiling best, bool may_split) {
  double best_s = estimate_s(space, best);
  for (bool gained = true; gained;) {
    gained = false;
    for (std::size_t tiling_knob = 0; tiling_knob < tiling_knobs().size(); ++tiling_knob) {
      for (const std::int64_t value : space.values(tiling_knob)) {
        Tiling changed = best;
        changed.*tiling_knobs()[tiling_knob].member = value;
        const std::optional<Tiling> tiling = changed == best ? std::nullopt : space.repair(changed);
        if (tiling && (may_split || tiling->split == 1) && estimate_s(space, *tiling) < 0.98 * best_s) {
          best = *tiling;
          best_s = estimate_s(space, best);
          gained = true;
        }
      }
    }
  }
  return best;
}

std::vector<Tiling> ranked_tilings(const NestSpace& space, bool may_split) {
  std::vector<Tiling> found;
  for (Tiling recipe : space.gpu().is_cpu ? cpu_recipes(space) : gpu_recipes()) {
    recipe.split = may_split ? recipe.split : 1;
    if (const std::optional<Tiling> tiling = space.repair(recipe)) {
      for (const Tiling& each : {*tiling, descend(space, *tiling, may_split)}) {
        if (std::ranges::find(found, each) == found.end()) {
          found.push_back(each);
        }
      }
    }
  }
  if (found.empty()) {
    throw InputError("no kernel for " + space.nest().name +
                     " fits the device's limits on blocks and threads");
  }
  std::ranges::stable_sort(found, {}, [&](const Tiling& tiling) { return estimate_s(space, tiling); });
  return found;
}

} // namespace

std::vector<Tiling> starting_tilings(const NestSpace& space) {
  std::vector<Tiling> seed_configs = ranked_tilings(space, true);
  const double limit_s = max_lag * estimate_s(space, seed_configs.front());
  while (seed_configs.size() > max_starts || estimate_s(space, seed_configs.back()) > limit_s) {
    seed_configs.pop_back();
  }
  return seed_configs;
}

Tiling plain_tiling(const NestSpace& space) {
  return ranked_tilings(space, false).front();
}

} // namespace ridgeline::schedule::gpu
