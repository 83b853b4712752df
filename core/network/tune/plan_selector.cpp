#include "core/network/tune/plan_selector.h"

#include "core/base/clock.h"
#include "core/device/measure/workers/statistics.h"

#include <cmath>

namespace ridgeline::network {
namespace {

// Each entrant holds its own copy of the packed weights.
constexpr std::size_t max_challengers = 3;

bool is_unchecked(const LayerKernel& kernel) {
  return kernel.is_untuned() || !kernel.vendor.empty();
}

// Both were timed in one end-to-end run.
double ratio(const Timing& timing, const Timing& to) {
  return std::exp(measure::median(measure::log_ratios(timing.samples_s, to.samples_s)));
}

} // namespace

PlanSelector::PlanSelector(Candidates& candidates, NetworkRunner& network_runner, const Network& network,
                           CandidatePlan first, std::function<void(const std::string&)> warn,
                           std::stop_token stop)
    : candidates_(candidates), network_runner_(network_runner), network_(network), leader_(std::move(first)),
      warn_(std::move(warn)), stop_(std::move(stop)) {}

// The blame falls on the kernels that have never run in the network, and among those first on the unchecked.
void PlanSelector::disqualify(const CandidatePlan& candidate_plan, const std::string& fault) {
  const auto is_new = [](const auto& each) { return !each.second->time_s; };
  const bool has_known_fault = std::ranges::any_of(
      candidate_plan.kernels, [](const auto& each) { return !each.second->fault.empty(); });
  const bool has_unchecked = std::ranges::any_of(
      candidate_plan.kernels, [&](const auto& each) { return is_new(each) && is_unchecked(*each.second); });
  for (const auto& each : candidate_plan.kernels) {
    // The first candidate plan's kernels have no others to stand in for them.
    if (leader_s_ && !has_known_fault && is_new(each) && (!has_unchecked || is_unchecked(*each.second))) {
      each.second->fault = fault;
    }
  }
  if (std::exchange(fault_, fault) != fault) {
    warn_("a candidate plan of the whole network is left out: " + fault);
  }
}

std::size_t PlanSelector::affordable(std::size_t maximum, int others) const {
  return static_cast<std::size_t>(std::clamp((deadline_s_ - now_s()) / std::max(entrant_s_, 1e-3) - others,
                                             0.0, static_cast<double>(maximum)));
}

std::vector<Timing> PlanSelector::end_to_end_run(std::vector<CandidatePlan>& rivals, double run_s) {
  rivals.insert(rivals.begin(), leader_);
  const double start_s = now_s();
  std::vector<Timing> timings = network_runner_.race(network_, rivals, run_s, deadline_s_, stop_);
  // A brief network's end-to-end run lasts as long as it is told to.
  const double each_s = (now_s() - start_s - run_s / 2) / static_cast<double>(rivals.size());
  entrant_s_ = std::max(each_s, (entrant_s_ + each_s) / 2);
  for (std::size_t i = 0; i < rivals.size() && !stop_.stop_requested(); ++i) {
    // Where only checked kernels are new, a difference says more of the leader, or of the network itself.
    if (!timings[i].agrees && std::ranges::any_of(rivals[i].kernels, [](const auto& each) {
          return is_unchecked(*each.second) && !each.second->time_s;
        })) {
      timings[i] = {.fault = "its outputs differ from those of the others"};
    }
    if (!timings[i].fault.empty()) {
      disqualify(rivals[i], timings[i].fault);
    }
  }
  return timings;
}

std::optional<Verdict> PlanSelector::decide(std::vector<CandidatePlan> rivals, double run_s) {
  std::erase(rivals, leader_);
  const std::vector<Timing> timings = end_to_end_run(rivals, run_s);
  candidates_.record(rivals, timings);
  std::optional<std::size_t> winner;
  for (std::size_t i = 0; i < rivals.size(); ++i) {
    if (timings[i].fault.empty() && (!winner || ratio(timings[i], timings[*winner]) < 1)) {
      winner = i;
    }
  }
  if (!winner) {
    return std::nullopt;
  }
  Verdict verdict = crown(rivals[*winner], timings[*winner], timings[0]);
  leader_ = candidates_.without_losses(leader_);
  return verdict;
}

Verdict PlanSelector::crown(CandidatePlan winner, const Timing& timing, const Timing& leaders) {
  const double median_s = measure::median(timing.samples_s);
  leader_s_ = leader_s_ && leaders.fault.empty() ? *leader_s_ * ratio(timing, leaders) : median_s;
  leader_ = std::move(winner);
  return {timing, *leader_s_, measure::median_interval(timing.samples_s) * *leader_s_ / median_s};
}

std::optional<Verdict> PlanSelector::open(double run_s) {
  // So that the end-to-end run's time, which later ones are planned by, is not that of every build. The
  // end-to-end run reports any fault.
  static_cast<void>(network_runner_.build(leader_, stop_));
  return decide({}, run_s);
}

std::optional<Verdict> PlanSelector::survey(double run_s) {
  std::vector<CandidatePlan> rivals{candidates_.untuned(candidates_.layouts().front())};
  for (const Layout layout : candidates_.layouts()) {
    if (CandidatePlan candidate_plan = candidates_.uniform(layout);
        std::ranges::count(rivals, candidate_plan) == 0) {
      rivals.push_back(std::move(candidate_plan));
    }
  }
  return decide(std::move(rivals), run_s);
}

std::optional<Verdict> PlanSelector::review(double run_s, int end_to_end_runs) {
  bool has_tried = false;
  for (int i = 0; i < end_to_end_runs && !stop_.stop_requested(); ++i) {
    std::vector<CandidatePlan> rivals = candidates_.challengers(affordable(max_challengers, 3));
    if (rivals.empty()) {
      break;
    }
    has_tried = true;
    const std::vector<Timing> timings = end_to_end_run(rivals, run_s);
    candidates_.record(rivals, timings);
  }

  // With no time for that, the new kernels stand or fall together.
  std::vector<CandidatePlan> rivals = has_tried ? std::vector<CandidatePlan>() : candidates_.challengers(1);
  return decide(rivals.empty() ? std::vector{candidates_.fastest()} : std::move(rivals), run_s);
}

std::optional<Verdict> PlanSelector::conclude(double run_s) {
  // Only what has run before, so that this builds nothing and its length is known.
  const auto has_run = [](const CandidatePlan& candidate_plan) {
    return std::ranges::all_of(candidate_plan.kernels, [](const auto& each) {
      return each.second->time_s && each.second->fault.empty();
    });
  };
  const std::vector<Layout> layouts = candidates_.layouts();
  std::vector<std::pair<std::string, CandidatePlan>> named{{"untuned", candidates_.untuned(layouts.front())}};
  for (const Layout layout : layouts) {
    CandidatePlan candidate_plan = candidates_.uniform(layout);
    if (std::none_of(named.begin() + 1, named.end(),
                     [&](const auto& each) { return each.second == candidate_plan; })) {
      named.emplace_back(layout_name(layout, network_.nets.front().block), std::move(candidate_plan));
    }
  }
  std::erase_if(named, [&](const auto& each) { return !has_run(each.second); });
  std::vector<CandidatePlan> rivals;
  for (const auto& [name, candidate_plan] : named) {
    if (candidate_plan != leader_ && std::ranges::count(rivals, candidate_plan) == 0 &&
        rivals.size() < affordable(named.size(), 1)) {
      rivals.push_back(candidate_plan);
    }
  }
  const std::vector<Timing> timings = end_to_end_run(rivals, run_s);
  if (!timings[0].fault.empty()) {
    return std::nullopt;
  }
  std::size_t winner = 0;
  for (std::size_t i = 1; i < rivals.size(); ++i) {
    winner = timings[i].fault.empty() && ratio(timings[i], timings[winner]) < 1 ? i : winner;
  }
  const Timing& timing = timings[winner];
  Verdict verdict = crown(rivals[winner], timing, timings[0]);
  for (const auto& [name, candidate_plan] : named) {
    const std::size_t place = std::ranges::find(rivals, candidate_plan) - rivals.begin();
    if (place < rivals.size() && !timings[place].clean_s.empty() && !timing.clean_s.empty()) {
      verdict.alternatives_s[name] = verdict.time_s * ratio(timings[place], timing);
    }
  }
  return verdict;
}

} // namespace ridgeline::network
