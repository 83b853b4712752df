#include "core/compiler/schedule/cpu/seed_configs.h"

#include "core/compiler/schedule/cpu/cost_model.h"

#include <algorithm>

namespace ridgeline::schedule {
namespace {

constexpr std::size_t max_axis_choices = 4;
constexpr std::size_t max_nest_seeds = 14;
constexpr double hopeless_ratio = 1.6;
constexpr int max_sweeps = 3;

struct Scored {
  Setting setting{}; // As wished for; repairing it may move some knobs.
  double cycles = 0;
};

// Picks the last value that is at most `value`.
void set(const NestSpace& space, Setting& setting, TilingKnob tiling_knob, std::int64_t value) {
  const std::vector<std::int64_t>& values = space.values(tiling_knob);
  setting[static_cast<std::size_t>(tiling_knob)] =
      std::max<std::ptrdiff_t>(std::ranges::upper_bound(values, value) - values.begin() - 1, 0);
}

Setting repaired(const NestSpace& space, Setting setting) {
  space.repair(setting);
  return setting;
}

Scored score(const NestSpace& space, const Setting& setting) {
  Setting copy = setting;
  return {setting, estimate_cycles(space, space.repair(copy))};
}

void set_tile(const NestSpace& space, Setting& setting, std::int64_t vectors) {
  set(space, setting, TilingKnob::nv, vectors);
  const Nest& nest = space.nest();
  const std::int64_t lanes = space.values(TilingKnob::lanes).back();
  const bool transposes = nest.write.stride(static_cast<int>(space.values(
                              TilingKnob::rows)[setting[static_cast<std::size_t>(TilingKnob::rows)]])) == 1;
  const std::int64_t maximum = nest.reduction != tensor::Reduction::none
                                   ? (space.target().vector_registers() - 1 - vectors) / vectors
                               : transposes ? lanes
                                            : 1;
  set(space, setting, TilingKnob::mr, maximum);
}

// The better of a few usual settings for each choice of axes, the best first.
std::vector<Scored> seeds(const NestSpace& space) {
  constexpr std::int64_t all = std::int64_t{1} << 60;
  Setting base{};
  for (const auto& [tiling_knob, value] : {std::pair<TilingKnob, std::int64_t>{TilingKnob::lanes, all},
                                           {TilingKnob::kc, 256},
                                           {TilingKnob::nc, 256},
                                           {TilingKnob::mc, all},
                                           {TilingKnob::unroll, 4}}) {
    set(space, base, tiling_knob, value);
  }
  std::vector<Scored> found;
  for (const std::int64_t columns : space.values(TilingKnob::columns)) {
    for (const std::int64_t rows : space.values(TilingKnob::rows)) {
      for (const std::int64_t vector : space.values(TilingKnob::vector)) {
        std::vector<Scored> options;
        for (int option = 0; option < 16 && rows != columns; ++option) {
          Setting setting = base;
          set(space, setting, TilingKnob::columns, columns);
          set(space, setting, TilingKnob::rows, rows);
          set(space, setting, TilingKnob::vector, vector);
          set_tile(space, setting,
                   option % 2 == 0                                     ? 4
                   : space.nest().reduction == tensor::Reduction::none ? 1
                                                                       : 2);
          set(space, setting, TilingKnob::pack_n,
              option / 2 % 2 == 0                            ? 0
              : space.values(TilingKnob::pack_n).back() == 3 ? 3
                                                             : 1);
          set(space, setting,
              std::array{TilingKnob::split_b, TilingKnob::split_m, TilingKnob::split_n,
                         TilingKnob::split_m}[option / 4],
              option < 12 ? space.target().threads : 1);
          options.push_back(score(space, setting));
        }
        if (!options.empty()) {
          found.push_back(std::ranges::min(options, {}, &Scored::cycles));
        }
      }
    }
  }
  std::ranges::stable_sort(found, {}, &Scored::cycles);
  return found;
}

// Coordinate descent over the knobs that do not make up the structure.
Scored climb(const NestSpace& space, Scored best, bool keep_packing) {
  for (int sweep = 0; sweep < max_sweeps; ++sweep) {
    const double before = best.cycles;
    const auto consider = [&](const Setting& setting) {
      const Scored scored = score(space, setting);
      best = scored.cycles < best.cycles ? scored : best;
    };
    for (auto index = static_cast<std::size_t>(TilingKnob::lanes); index < tiling_knob_count; ++index) {
      const auto tiling_knob = static_cast<TilingKnob>(index);
      if (tiling_knob == TilingKnob::nv || tiling_knob == TilingKnob::tiles ||
          (tiling_knob == TilingKnob::pack_n && keep_packing)) {
        continue;
      }
      for (std::uint32_t position = 0; position < space.values(tiling_knob).size(); ++position) {
        Setting setting = best.setting;
        setting[index] = position;
        consider(setting);
        // Moving the threads from one split to another takes two knobs at once.
        if (tiling_knob >= TilingKnob::split_k && tiling_knob <= TilingKnob::split_n) {
          std::fill_n(&setting[static_cast<std::size_t>(TilingKnob::split_k)], 4, 0);
          setting[index] = position;
          consider(setting);
        }
      }
    }
    if (best.cycles == before) {
      break;
    }
  }
  return best;
}

} // namespace

Setting plain_setting(const NestSpace& space) {
  return repaired(space, seeds(space).front().setting);
}

Setting best_setting(const NestSpace& space) {
  return repaired(space, climb(space, seeds(space).front(), false).setting);
}

std::vector<Setting> starting_settings(const NestSpace& space) {
  std::vector<Scored> axes = seeds(space);
  axes.resize(std::min(axes.size(), max_axis_choices));
  std::vector<Scored> found;
  for (const Scored& seed : axes) {
    for (int structure = 0; structure < 16 && seed.cycles < 2 * hopeless_ratio * axes.front().cycles;
         ++structure) {
      Setting setting = seed.setting;
      set_tile(space, setting,
               space.nest().reduction == tensor::Reduction::none ? 1 << structure % 4 : 1 + structure % 4);
      set(space, setting, TilingKnob::tiles, structure / 4 % 2);
      const bool unpacked = structure >= 8;
      if (unpacked) {
        set(space, setting, TilingKnob::pack_n, 0);
      }
      found.push_back(climb(space, score(space, setting), unpacked));
    }
  }
  std::ranges::stable_sort(found, {}, &Scored::cycles);
  std::vector<Setting> seed_configs;
  for (const Scored& each : found) {
    const Setting setting = repaired(space, each.setting);
    if (seed_configs.size() < max_nest_seeds && each.cycles < hopeless_ratio * found.front().cycles &&
        std::ranges::find(seed_configs, setting) == seed_configs.end()) {
      seed_configs.push_back(setting);
    }
  }
  return seed_configs;
}

} // namespace ridgeline::schedule
