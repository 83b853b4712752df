#include "core/compiler/schedule/cpu/variant.h"

#include "core/compiler/schedule/cpu/cost_model.h"
#include "core/compiler/schedule/cpu/seed_configs.h"

#include "core/compiler/schedule/nest_axes.h"
#include <algorithm>

namespace ridgeline::schedule {
namespace {

// The heaviest nest always has knobs. So do a few more, if they have this share of its points. A rewrite's
// light stages are many, and their knobs would swamp the search.
constexpr std::size_t max_tuned_nests = 4;
constexpr double min_direct_share = 0.02;
constexpr double min_rewritten_share = 0.2;
constexpr double copy_cycles_per_element = 0.4;

Step step_of(Compute compute) {
  const std::int64_t parts = compute.tiling.parts();
  return {Stages<Compute>{{std::move(compute)}}, parts};
}

// The pieces of a split reduction are one more batch axis, the outermost.
void add_split(CpuPlan& plan, std::vector<Step>& steps, const NestSpace& space, Tiling tiling) {
  const Buffer output = plan.buffers[space.nest().write.view.buffer];
  plan.buffers.push_back({.name = output.name + "_pieces",
                          .type = space.nest().type,
                          .elements = output.elements * tiling.k_pieces,
                          .constant = output.constant,
                          .is_guard = output.is_guard});
  auto [first, second] = split_reduction(space.nest(), tiling.k_axis, tiling.k_pieces,
                                         static_cast<int>(plan.buffers.size()) - 1, output.elements);
  Roles roles = *tiling.roles;
  roles.batch_axes.insert(roles.batch_axes.begin(), static_cast<int>(first.axes.size()) - 1);
  roles.batch *= tiling.k_pieces;
  tiling.batch_parts *= tiling.k_pieces;
  steps.push_back(step_of({std::move(first), std::move(roles), tiling, plan.type}));

  const NestSpace combine(std::move(second), plan.buffers, plan.type, space.target());
  Setting setting = plain_setting(combine);
  tiling = combine.repair(setting);
  steps.push_back(step_of({combine.nest(), *tiling.roles, tiling, plan.type}));
}

std::vector<Step> plan_steps(CpuPlan& plan, const Graph::Steps& graph, const std::deque<NestSpace>& nests,
                             const Settings& settings) {
  std::vector<Step> steps;
  std::size_t next = 0;
  for (const auto& step : graph) {
    if (const Copy* copy = std::get_if<Copy>(&step)) {
      steps.push_back({*copy, parts_of(*copy, plan.target.threads)});
      continue;
    }
    const auto& own = std::get<Stages<Nest>>(step);
    Stages<Compute> computed{.loop = own.loop};
    for (const Nest& nest : own.stages) {
      Setting setting = settings[next];
      const Tiling tiling = nests[next].repair(setting);
      if (tiling.k_pieces > 1) {
        add_split(plan, steps, nests[next], tiling);
      } else if (own.is_fused()) {
        computed.stages.emplace_back(nest, *tiling.roles, tiling, plan.type);
      } else {
        steps.push_back(step_of({nest, *tiling.roles, tiling, plan.type}));
      }
      ++next;
    }
    if (own.is_fused()) {
      steps.push_back({std::move(computed), parts_of(own.loop, plan.target.threads)});
    }
  }
  return steps;
}

} // namespace

Variant::Variant(const Algorithm& algorithm, const Fusion& fusion, const Target& target)
    : graph_(make_graph(algorithm, fusion, target)), target_(target) {
  std::vector<std::size_t> candidates;
  std::vector<std::size_t> guards; // They get no knobs, so both accuracies have one space.
  std::vector<double> weights;
  for (const auto& step : graph_.steps) {
    if (const Copy* copy = std::get_if<Copy>(&step)) {
      const Buffer& filled = graph_.buffers[copy->buffer];
      untuned_cycles_ +=
          filled.constant ? 0
                          : copy_cycles_per_element * static_cast<double>(filled.elements) / target.threads;
      continue;
    }
    const auto& own = std::get<Stages<Nest>>(step);
    // The threads share out a group's blocks, so its nests run on one.
    Target room = target;
    room.threads = own.is_fused() ? 1 : target.threads;
    const std::int64_t turns = own.loop.turns().high();
    for (const Nest& nest : own.stages) {
      // The direct algorithm keeps the knobs of a nest that runs only at creation, since users' configs name
      // them.
      if (const Buffer& written = graph_.buffers[nest.write.view.buffer]; written.is_guard) {
        guards.push_back(nests_.size());
      } else if (!written.constant || algorithm.is_direct()) {
        candidates.push_back(nests_.size());
      }
      usual_.push_back(plain_setting(nests_.emplace_back(nest, graph_.buffers, graph_.type, room)));
      repeats_.push_back(own.loop.fill * static_cast<double>(ceil_div(turns, target.threads)));
      weights.push_back(nest.points() * static_cast<double>(turns));
    }
  }
  std::ranges::stable_sort(candidates, std::greater(), [&](std::size_t nest) { return weights[nest]; });
  const double min_weight =
      weights[candidates.front()] * (algorithm.is_direct() ? min_direct_share : min_rewritten_share);
  candidates.insert(candidates.end(), guards.begin(), guards.end());
  for (const std::size_t nest : candidates) {
    if (std::ranges::count(guards, nest) == 0 && weights[nest] >= min_weight &&
        tuned_.size() < max_tuned_nests) {
      tuned_.push_back(nest);
    } else {
      usual_[nest] = best_setting(nests_[nest]);
      untuned_cycles_ += cycles_of(nest, usual_[nest]);
    }
  }
}

double Variant::cycles_of(std::size_t nest, Setting setting) const {
  return repeats_[nest] * schedule::estimate_cycles(nests_[nest], nests_[nest].repair(setting));
}

Settings Variant::quick_seed() const {
  Settings settings = usual_;
  for (const std::size_t nest : tuned_) {
    settings[nest] = best_setting(nests_[nest]);
  }
  return settings;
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
    cycles += cycles_of(nest, settings[nest]);
  }
  return cycles;
}

CpuPlan Variant::plan(const Settings& settings) const {
  // Only a builder needs them.
  std::call_once(has_fallback_, [&] {
    for (const auto& step : graph_.fallback) {
      if (const auto* own = std::get_if<Stages<Nest>>(&step)) {
        fallback_settings_.push_back(
            starting_settings(
                fallback_nests_.emplace_back(own->stages.front(), graph_.buffers, graph_.type, target_))
                .front());
      }
    }
  });
  CpuPlan plan{.type = graph_.type, .target = target_, .buffers = graph_.buffers};
  plan.steps = plan_steps(plan, graph_.steps, nests_, settings);
  plan.fallback = plan_steps(plan, graph_.fallback, fallback_nests_, fallback_settings_);
  return plan;
}

} // namespace ridgeline::schedule
