#include "core/compiler/schedule/cpu/variant.h"

#include "core/compiler/schedule/cpu/cost_model.h"
#include "core/compiler/schedule/cpu/seed_configs.h"

#include <algorithm>

namespace ridgeline::schedule {
namespace {

// The heaviest nest always has knobs. So do a few more, if they have this share of its points. A rewrite's
// light stages are many, and their knobs would swamp the search.
constexpr std::size_t max_tuned_nests = 4;
constexpr double min_direct_share = 0.02;
constexpr double min_rewritten_share = 0.2;
constexpr double copy_cycles_per_element = 0.4;

double cycles_of(const NestSpace& space, Setting setting) {
  return estimate_cycles(space, space.repair(setting));
}

// The pieces of a split reduction are one more batch axis, the outermost.
void add_split(Planner& planner, const NestSpace& space, Tiling tiling, Type type) {
  const Buffer output = planner.buffers()[space.nest().write.buffer];
  const std::int64_t elements = output.elements;
  const int partials = planner.add_buffer({.elements = elements * tiling.k_pieces,
                                           .constant = output.constant,
                                           .type = space.nest().type,
                                           .is_guard = output.is_guard});
  auto [first, second] = split_reduction(space.nest(), tiling.k_axis, tiling.k_pieces, partials, elements);
  Roles roles = *tiling.roles;
  roles.batch_axes.insert(roles.batch_axes.begin(), static_cast<int>(first.axes.size()) - 1);
  roles.batch *= tiling.k_pieces;
  tiling.batch_parts *= tiling.k_pieces;
  planner.add(std::move(first), std::move(roles), tiling);

  const NestSpace combine(std::move(second), planner.buffers(), type, space.target());
  Setting setting = plain_setting(combine);
  tiling = combine.repair(setting);
  planner.add(combine.nest(), *tiling.roles, tiling);
}

void add_steps(Planner& planner, const Graph::Steps& steps, const std::deque<NestSpace>& nests,
               const Settings& settings, Type type) {
  std::size_t nest = 0;
  for (const auto& step : steps) {
    if (const Copy* copy = std::get_if<Copy>(&step)) {
      planner.add(*copy);
      continue;
    }
    const NestSpace& own = nests[nest];
    Setting setting = settings[nest++];
    const Tiling tiling = own.repair(setting);
    if (tiling.k_pieces > 1) {
      add_split(planner, own, tiling, type);
    } else {
      planner.add(own.nest(), *tiling.roles, tiling);
    }
  }
}

} // namespace

Variant::Variant(const Algorithm& algorithm, const Target& target)
    : graph_(make_graph(algorithm, target)), target_(target) {
  const auto runs_in_a_call = [&](int written) { return !graph_.buffers[written].constant; };
  std::vector<std::size_t> candidates;
  std::vector<std::size_t> guards; // They get no knobs, so both accuracies have one space.
  for (const auto& step : graph_.steps) {
    if (const Nest* nest = std::get_if<Nest>(&step)) {
      // The direct algorithm keeps the knobs of a nest that runs only at creation, since users' configs name
      // them.
      if (graph_.buffers[nest->write.buffer].is_guard) {
        guards.push_back(nests_.size());
      } else if (runs_in_a_call(nest->write.buffer) || algorithm.is_direct()) {
        candidates.push_back(nests_.size());
      }
      usual_.push_back(plain_setting(nests_.emplace_back(*nest, graph_.buffers, graph_.type, target)));
    } else if (const int buffer = std::get<Copy>(step).buffer; runs_in_a_call(buffer)) {
      untuned_cycles_ +=
          copy_cycles_per_element * static_cast<double>(graph_.buffers[buffer].elements) / target.threads;
    }
  }
  const auto points = [&](std::size_t nest) { return nests_[nest].nest().points(); };
  std::ranges::stable_sort(candidates, std::greater(), points);
  const double min_points =
      points(candidates.front()) * (algorithm.is_direct() ? min_direct_share : min_rewritten_share);
  candidates.insert(candidates.end(), guards.begin(), guards.end());
  for (const std::size_t nest : candidates) {
    if (std::ranges::count(guards, nest) == 0 && points(nest) >= min_points &&
        tuned_.size() < max_tuned_nests) {
      tuned_.push_back(nest);
    } else {
      usual_[nest] = best_setting(nests_[nest]);
      untuned_cycles_ += cycles_of(nests_[nest], usual_[nest]);
    }
  }
}

std::vector<Settings> Variant::seed_configs() const {
  std::vector<std::vector<Setting>> own;
  std::size_t count = 0;
  for (const std::size_t nest : tuned_) {
    count = std::max(count, own.emplace_back(starting_settings(nests_[nest])).size());
  }
  std::vector<Settings> seed_configs(count, usual_);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < own.size(); ++j) {
      seed_configs[i][tuned_[j]] = own[j][i % own[j].size()];
    }
  }
  return seed_configs;
}

double Variant::estimate_cycles(const Settings& settings) const {
  double cycles = untuned_cycles_;
  for (const std::size_t nest : tuned_) {
    cycles += cycles_of(nests_[nest], settings[nest]);
  }
  return cycles;
}

CpuPlan Variant::plan(const Settings& settings) const {
  // Only a builder needs them.
  std::call_once(has_fallback_, [&] {
    for (const auto& step : graph_.fallback) {
      if (const Nest* nest = std::get_if<Nest>(&step)) {
        fallback_settings_.push_back(
            starting_settings(fallback_nests_.emplace_back(*nest, graph_.buffers, graph_.type, target_))
                .front());
      }
    }
  });
  Planner planner(graph_, target_);
  add_steps(planner, graph_.steps, nests_, settings, graph_.type);
  planner.begin_fallback();
  add_steps(planner, graph_.fallback, fallback_nests_, fallback_settings_, graph_.type);
  return planner.take();
}

} // namespace ridgeline::schedule
