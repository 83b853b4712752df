#include "core/network/tune/plan_selector.h"

#include "core/base/clock.h"
#include "core/device/measure/workers/statistics.h"

#include <cmath>

namespace ridgeline::network {
namespace {

// Each entrant holds its own copy of the packed weights.
constexpr std::size_t most_challengers = 3;

bool is_unchecked(const Kernel& kernel) {
  return kernel.is_untuned() || !kernel.vendor.empty();
}

// Both were timed in one heat.
double ratio(const Timing& timing, const Timing& to) {
  return std::exp(measure::median(measure::log_ratios(timing.samples_s, to.samples_s)));
}

} // namespace

Judge::Judge(Roster& roster, Track& track, const Network& network, Lineup first,
             std::function<void(const std::string&)> warn, std::stop_token stop)
    : roster_(roster), track_(track), network_(network), leader_(std::move(first)), warn_(std::move(warn)),
      stop_(std::move(stop)) {}

// The blame falls on the kernels that have never run in the network, and among those first on the unchecked.
void Judge::disqualify(const Lineup& lineup, const std::string& fault) {
  const auto is_new = [](const auto& each) { return !each.second->time_s; };
  const bool has_known_fault =
      std::ranges::any_of(lineup.kernels, [](const auto& each) { return !each.second->fault.empty(); });
  const bool has_unchecked = std::ranges::any_of(
      lineup.kernels, [&](const auto& each) { return is_new(each) && is_unchecked(*each.second); });
  for (const auto& each : lineup.kernels) {
    // The first lineup's kernels have no others to stand in for them.
    if (leader_s_ && !has_known_fault && is_new(each) && (!has_unchecked || is_unchecked(*each.second))) {
      each.second->fault = fault;
    }
  }
  if (std::exchange(fault_, fault) != fault) {
    warn_("a lineup of the whole network is left out: " + fault);
  }
}

std::size_t Judge::affordable(std::size_t most, int others) const {
  return static_cast<std::size_t>(std::clamp((deadline_s_ - now_s()) / std::max(entrant_s_, 1e-3) - others,
                                             0.0, static_cast<double>(most)));
}

std::vector<Timing> Judge::heat(std::vector<Lineup>& rivals, double heat_s) {
  rivals.insert(rivals.begin(), leader_);
  const double start_s = now_s();
  std::vector<Timing> timings = track_.race(network_, rivals, heat_s, deadline_s_, stop_);
  // A brief network's heat lasts as long as it is told to.
  const double each_s = (now_s() - start_s - heat_s / 2) / static_cast<double>(rivals.size());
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

std::optional<Verdict> Judge::decide(std::vector<Lineup> rivals, double heat_s) {
  std::erase(rivals, leader_);
  const std::vector<Timing> timings = heat(rivals, heat_s);
  roster_.record(rivals, timings);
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
  leader_ = roster_.without_losses(leader_);
  return verdict;
}

Verdict Judge::crown(Lineup winner, const Timing& timing, const Timing& leaders) {
  const double median_s = measure::median(timing.samples_s);
  leader_s_ = leader_s_ && leaders.fault.empty() ? *leader_s_ * ratio(timing, leaders) : median_s;
  leader_ = std::move(winner);
  return {timing, *leader_s_, measure::median_interval(timing.samples_s) * *leader_s_ / median_s};
}

std::optional<Verdict> Judge::open(double heat_s) {
  // So that the heat's time, which later ones are planned by, is not that of every build. The heat reports
  // any fault.
  static_cast<void>(track_.build(leader_, stop_));
  return decide({}, heat_s);
}

std::optional<Verdict> Judge::survey(double heat_s) {
  std::vector<Lineup> rivals{roster_.untuned(roster_.layouts().front())};
  for (const Layout layout : roster_.layouts()) {
    if (Lineup lineup = roster_.uniform(layout); std::ranges::count(rivals, lineup) == 0) {
      rivals.push_back(std::move(lineup));
    }
  }
  return decide(std::move(rivals), heat_s);
}

std::optional<Verdict> Judge::review(double heat_s, int heats) {
  bool has_tried = false;
  for (int i = 0; i < heats && !stop_.stop_requested(); ++i) {
    std::vector<Lineup> rivals = roster_.challengers(affordable(most_challengers, 3));
    if (rivals.empty()) {
      break;
    }
    has_tried = true;
    const std::vector<Timing> timings = heat(rivals, heat_s);
    roster_.record(rivals, timings);
  }

  // With no time for that, the new kernels stand or fall together.
  std::vector<Lineup> rivals = has_tried ? std::vector<Lineup>() : roster_.challengers(1);
  return decide(rivals.empty() ? std::vector{roster_.fastest()} : std::move(rivals), heat_s);
}

std::optional<Verdict> Judge::conclude(double heat_s) {
  // Only what has run before, so that this builds nothing and its length is known.
  const auto has_run = [](const Lineup& lineup) {
    return std::ranges::all_of(
        lineup.kernels, [](const auto& each) { return each.second->time_s && each.second->fault.empty(); });
  };
  const std::vector<Layout> layouts = roster_.layouts();
  std::vector<std::pair<std::string, Lineup>> named{{"untuned", roster_.untuned(layouts.front())}};
  for (const Layout layout : layouts) {
    Lineup lineup = roster_.uniform(layout);
    if (std::none_of(named.begin() + 1, named.end(),
                     [&](const auto& each) { return each.second == lineup; })) {
      named.emplace_back(layout_name(layout, network_.nets.front().block), std::move(lineup));
    }
  }
  std::erase_if(named, [&](const auto& each) { return !has_run(each.second); });
  std::vector<Lineup> rivals;
  for (const auto& [name, lineup] : named) {
    if (lineup != leader_ && std::ranges::count(rivals, lineup) == 0 &&
        rivals.size() < affordable(named.size(), 1)) {
      rivals.push_back(lineup);
    }
  }
  const std::vector<Timing> timings = heat(rivals, heat_s);
  if (!timings[0].fault.empty()) {
    return std::nullopt;
  }
  std::size_t winner = 0;
  for (std::size_t i = 1; i < rivals.size(); ++i) {
    winner = timings[i].fault.empty() && ratio(timings[i], timings[winner]) < 1 ? i : winner;
  }
  const Timing& timing = timings[winner];
  Verdict verdict = crown(rivals[winner], timing, timings[0]);
  for (const auto& [name, lineup] : named) {
    const std::size_t place = std::ranges::find(rivals, lineup) - rivals.begin();
    if (place < rivals.size() && !timings[place].clean_s.empty() && !timing.clean_s.empty()) {
      verdict.alternatives_s[name] = verdict.time_s * ratio(timings[place], timing);
    }
  }
  return verdict;
}

} // namespace ridgeline::network
