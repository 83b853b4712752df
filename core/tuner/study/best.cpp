#include "core/device/measure/workers/toolchain.h"
#include "core/task/user_kernel/kernel.h"
#include "core/tuner/study/recorded.h"
#include "core/tuner/study/study.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <tuple>
#include <unordered_map>

namespace ridgeline::study {

namespace {

auto contest_of(const store::Study& study) {
  return std::tie(study.task, study.device, study.device_model, study.target.threads, study.target.isa,
                  study.objective, study.accuracy);
}

// The lowest of many noisy times is too low, by up to the drift of a shared machine.
constexpr double unconfirmed_factor = 1.5;

double cost_of(const store::Study& study) {
  return study.best->cost.value_or(study.best->time_s);
}

// Lower is better. A figure that no race confirmed must win by more than noise explains.
double score_of(const store::Study& study) {
  return cost_of(study) * (study.best->raced ? 1 : unconfirmed_factor);
}

// It has raced the earlier studies' best configs with today's tools, which no search is sure to have done.
bool replaces_earlier(const store::Study& study) {
  return study.strategy == remeasuring && study.best->raced;
}

void sort_by_age(std::vector<std::size_t>& set, const std::vector<store::Study>& studies) {
  std::ranges::sort(set, {}, [&](std::size_t each) { return std::pair(studies[each].created_unix_s, each); });
}

// Of the plan's task, on its device and thread count, and made with today's tools.
std::vector<store::Study> searches_for(store::Library& library, const StudyPlan& plan) {
  const measure::DeviceInfo device = device_of(plan);
  const std::string generator = measure::generator_version(plan.task, device.target);
  const std::string toolchain = measure::toolchain_of(plan.task, device);
  std::vector<store::Study> studies = library.studies_of(plan.task.text);
  std::erase_if(studies, [&](const store::Study& study) {
    return study.strategy == single_config || study.strategy == whole_import ||
           study.fingerprint != plan.task.fingerprint() || study.objective != plan.objective ||
           study.device != device.name || study.device_model != device.model ||
           study.target.threads != device.target.threads || study.target.isa != device.target.isa ||
           !changed_tool(study, generator, toolchain).empty();
  });
  return studies;
}

} // namespace

std::string changed_tool(const store::Study& study, const std::string& generator,
                         const std::string& toolchain) {
  if (study.recorded) {
    return "";
  }
  if (generator != study.generator) {
    return fmt::format("the code generator has gone from {} to {}", study.generator, generator);
  }
  return study.toolchain.empty() || toolchain.empty() || toolchain == study.toolchain
             ? ""
             : fmt::format("{} has given way to {}", study.toolchain, toolchain);
}

bool are_rivals(const store::Study& a, const store::Study& b) {
  return contest_of(a) == contest_of(b);
}

std::vector<std::vector<std::size_t>> ranked_rivals(const std::vector<store::Study>& studies) {
  std::vector<std::vector<std::size_t>> sets;
  std::unordered_multimap<std::string_view, std::size_t> by_task(studies.size());
  for (std::size_t position = 0; position < studies.size(); ++position) {
    const store::Study& study = studies[position];
    if (!study.best || study.device_model.ends_with(measure::emulated_mark)) {
      continue;
    }
    const auto [first, last] = by_task.equal_range(study.task);
    const auto own = std::find_if(first, last, [&](const auto& each) {
      const store::Study& other = studies[sets[each.second].front()];
      return are_rivals(study, other) && study.fingerprint == other.fingerprint;
    });
    if (own == last) {
      by_task.emplace(study.task, sets.size());
    }
    (own == last ? sets.emplace_back() : sets[own->second]).push_back(position);
  }
  for (std::vector<std::size_t>& set : sets) {
    sort_by_age(set, studies);
    auto leader = set.begin();
    for (auto each = leader + 1; each != set.end(); ++each) {
      leader = replaces_earlier(studies[*each]) || score_of(studies[*each]) < score_of(studies[*leader])
                   ? each
                   : leader;
    }
    std::rotate(set.begin(), leader, leader + 1);
  }
  std::ranges::sort(sets, {}, [&](const auto& set) { return studies[set.front()].id; });
  return sets;
}

std::vector<store::Study> best_studies(std::vector<store::Study> studies) {
  std::vector<bool> leads(studies.size());
  for (const std::vector<std::size_t>& set : ranked_rivals(studies)) {
    leads[set.front()] = true;
  }
  std::erase_if(studies, [&](const store::Study& study) { return !leads[&study - studies.data()]; });
  return studies;
}

std::set<std::size_t> results_worth_keeping(const std::vector<store::Study>& studies) {
  std::set<std::size_t> kept;
  for (std::vector<std::size_t>& set : ranked_rivals(studies)) {
    kept.insert(set.front());
    sort_by_age(set, studies);
    const auto last_race = std::find_if(set.rbegin(), set.rend(),
                                        [&](std::size_t each) { return replaces_earlier(studies[each]); });
    const std::span current(last_race == set.rend() ? set.begin() : last_race.base() - 1, set.end());
    kept.insert(std::ranges::min(current, {}, [&](std::size_t each) { return cost_of(studies[each]); }));
    const store::Study& newest = studies[set.back()];
    kept.insert(std::ranges::min(current, {}, [&](std::size_t each) {
      return std::pair(!changed_tool(studies[each], newest.generator, newest.toolchain).empty(),
                       score_of(studies[each]));
    }));
  }
  return kept;
}

std::optional<store::Study> find_tuned(store::Library& library, const StudyPlan& plan) {
  std::vector<store::Study> studies = searches_for(library, plan);
  std::erase_if(studies, [&](const store::Study& study) {
    return study.state != store::State::done ||
           (study.accuracy != plan.accuracy && study.accuracy != "default");
  });
  studies = best_studies(std::move(studies)); // One for each accuracy.
  const auto best = std::ranges::min_element(studies, {}, score_of);
  return best == studies.end() ? std::nullopt : std::optional(*best);
}

std::optional<store::Study> find_unfinished(store::Library& library, const StudyPlan& plan) {
  std::vector<store::Study> studies = searches_for(library, plan);
  std::erase_if(studies, [&](const store::Study& study) {
    return (study.state != store::State::stopped && study.state != store::State::interrupted) ||
           study.strategy != plan.strategy || study.accuracy != plan.accuracy;
  });
  return studies.empty() ? std::nullopt : std::optional(studies.back());
}

} // namespace ridgeline::study
