#include "core/network/judge.h"

#include "core/measure/statistics.h"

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

std::vector<Timing> Judge::heat(std::vector<Lineup>& rivals, double heat_s) {
  rivals.insert(rivals.begin(), leader_);
  std::vector<Timing> timings = track_.race(network_, rivals, heat_s, stop_);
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
  roster_.record(rivals, timings);
  return timings;
}

// An untuned config has not been checked, so it gives way to one that has.
bool Judge::may_lead(const Lineup& lineup) {
  return std::ranges::none_of(lineup.kernels, [&](const auto& each) {
    const Post& post = roster_.post(*each.second->option);
    return each.second->is_untuned() && std::ranges::any_of(post.kernels, [](const auto& other) {
             return other->study && other->fault.empty();
           });
  });
}

std::optional<Verdict> Judge::decide(std::vector<Lineup> rivals, double heat_s) {
  std::erase(rivals, leader_);
  const std::vector<Timing> timings = heat(rivals, heat_s);
  std::optional<std::size_t> winner;
  for (std::size_t i = 0; i < rivals.size(); ++i) {
    if (timings[i].fault.empty() &&
        (!winner ||
         (may_lead(rivals[i]) && (!may_lead(rivals[*winner]) || ratio(timings[i], timings[*winner]) < 1)))) {
      winner = i;
    }
  }
  if (!winner) {
    return std::nullopt;
  }
  const Timing& timing = timings[*winner];
  const double median_s = measure::median(timing.samples_s);
  leader_s_ = leader_s_ && timings[0].fault.empty() ? *leader_s_ * ratio(timing, timings[0]) : median_s;
  leader_ = rivals[*winner];
  return Verdict{timing, *leader_s_, measure::median_interval(timing.samples_s) * *leader_s_ / median_s};
}

std::optional<Verdict> Judge::open(double heat_s) {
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
  for (int i = 0; i < heats && !stop_.stop_requested(); ++i) {
    std::vector<Lineup> rivals = roster_.challengers(most_challengers);
    if (rivals.empty()) {
      break;
    }
    static_cast<void>(heat(rivals, heat_s));
  }
  return decide({roster_.fastest()}, heat_s);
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
    if (lineup != leader_ && std::ranges::count(rivals, lineup) == 0) {
      rivals.push_back(lineup);
    }
  }
  const std::vector<Timing> timings = heat(rivals, heat_s);
  if (!timings[0].fault.empty()) {
    return std::nullopt;
  }
  std::size_t winner = 0;
  for (std::size_t i = 1; i < rivals.size(); ++i) {
    winner = timings[i].fault.empty() && may_lead(rivals[i]) && ratio(timings[i], timings[winner]) < 1
                 ? i
                 : winner;
  }
  leader_ = rivals[winner];
  const Timing& timing = timings[winner];
  Verdict verdict{timing, measure::median(timing.samples_s), measure::median_interval(timing.samples_s)};
  for (const auto& [name, lineup] : named) {
    if (const Timing& other = timings[std::ranges::find(rivals, lineup) - rivals.begin()];
        other.fault.empty()) {
      verdict.alternatives_s[name] = verdict.time_s * ratio(other, timing);
    }
  }
  return verdict;
}

} // namespace ridgeline::network
