#include "core/compiler/schedule/gpu/variant.h"

#include "core/compiler/schedule/gpu/cost_model.h"
#include "core/compiler/schedule/gpu/seed_configs.h"

#include <algorithm>

namespace ridgeline::schedule::gpu {
namespace {

// The heaviest nest always has knobs. So do a few more, if they have this share of its work.
constexpr std::size_t max_tuned_nests = 4;
constexpr double min_tuned_share = 0.02;

} // namespace

Variant::Variant(Graph graph, const Target& target) : graph_(std::move(graph)) {
  for (std::size_t nest = 0; nest < graph_.nests.size(); ++nest) {
    nests_.emplace_back(graph_.nests[nest], graph_.buffers, target, graph_.memberships[nest].group);
    if (!graph_.buffers[graph_.nests[nest].write.buffer].is_guard) {
      tuned_.push_back(nest);
    }
  }
  const auto points = [&](std::size_t nest) {
    return points_in_a_call(nests_[nest].nest(), graph_.memberships[nest]);
  };
  std::ranges::stable_sort(tuned_, std::greater(), points);
  while (tuned_.size() > max_tuned_nests ||
         points(tuned_.back()) < min_tuned_share * points(tuned_.front())) {
    tuned_.pop_back();
  }
}

std::vector<TunedNest> Variant::knobs() const {
  std::vector<TunedNest> all;
  for (const std::size_t nest : tuned_) {
    all.push_back({nest, nests_[nest].nest().name});
    for (std::size_t tiling_knob = 0; tiling_knob < tiling_knobs().size(); ++tiling_knob) {
      all.back().knobs.push_back(nests_[nest].knob(tiling_knob));
    }
  }
  return all;
}

const std::vector<Tilings>& Variant::seed_configs() const {
  std::call_once(has_seed_configs_, [&] {
    std::vector<Tilings> own;
    Tilings first;
    for (const NestSpace& nest : nests_) {
      first.push_back(own.emplace_back(starting_tilings(nest)).front());
    }
    const auto count = [&](std::size_t nest) { return own[nest].size(); };
    seed_configs_.assign(count(std::ranges::max(tuned_, {}, count)), first);
    for (std::size_t i = 0; i < seed_configs_.size(); ++i) {
      for (const std::size_t nest : tuned_) {
        seed_configs_[i][nest] = own[nest][i % count(nest)];
      }
    }
  });
  return seed_configs_;
}

double Variant::estimate_s(const Tilings& tilings) const {
  double time_s = 0;
  for (std::size_t nest = 0; nest < nests_.size(); ++nest) {
    time_s += gpu::estimate_s(nests_[nest], tilings[nest]) * graph_.memberships[nest].seen_share;
  }
  return time_s;
}

GpuPlan Variant::plan(const Tilings& tilings) const {
  GpuPlan plan{.target = nests_.front().target(), .buffers = graph_.buffers, .sizes = graph_.sizes};
  for (std::size_t nest = 0; nest < nests_.size(); ++nest) {
    add_kernels(plan, nests_[nest], tilings[nest]);
    plan.kernels.back().membership = graph_.memberships[nest];
  }
  return plan;
}

} // namespace ridgeline::schedule::gpu
