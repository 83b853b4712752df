#include "core/study/recorded.h"
#include "core/study/study.h"
#include "core/task/kernel.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>

namespace ridgeline::study {

namespace {

auto contest_of(const store::Study& study) {
  return std::tie(study.task, study.device, study.device_model, study.target.threads, study.target.isa,
                  study.objective, study.accuracy);
}

// `challenger` is the later.
bool takes_the_lead(const store::Study& challenger, const store::Study& leader) {
  const bool has_newer_tools = !measure::builds_alike(challenger.generator, leader.generator) ||
                               (challenger.toolchain != leader.toolchain && !leader.toolchain.empty());
  if (challenger.best->raced &&
      (challenger.strategy == remeasuring || (has_newer_tools && challenger.strategy != single_config))) {
    return true;
  }
  // The lowest of many noisy times is too low, so a figure that no race confirmed ranks behind those that one
  // did.
  if (challenger.best->raced != leader.best->raced) {
    return challenger.best->raced;
  }
  // Times say nothing of another objective, so there the latest leads.
  return leader.objective != "time" || challenger.best->time_s < leader.best->time_s;
}

// Of the plan's task, on its device and thread count.
std::vector<store::Study> searches_for(store::Library& library, const Plan& plan) {
  const measure::DeviceInfo device = device_of(plan);
  std::vector<store::Study> studies = library.studies_of(plan.task.text);
  std::erase_if(studies, [&](const store::Study& study) {
    return study.strategy == single_config || study.strategy == whole_import ||
           (plan.recording && study.fingerprint != plan.recording->fingerprint) ||
           (plan.task.kernel && study.fingerprint != plan.task.kernel->fingerprint) ||
           study.objective != plan.objective || study.device != device.name ||
           study.device_model != device.model || study.target.threads != device.target.threads ||
           study.target.isa != device.target.isa;
  });
  return studies;
}

} // namespace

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
    std::ranges::sort(set, {},
                      [&](std::size_t each) { return std::pair(studies[each].created_unix_s, each); });
    auto leader = set.begin();
    for (auto each = leader + 1; each != set.end(); ++each) {
      leader = takes_the_lead(studies[*each], studies[*leader]) ? each : leader;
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

std::optional<store::Study> find_tuned(store::Library& library, const Plan& plan) {
  std::vector<store::Study> studies = searches_for(library, plan);
  std::erase_if(studies, [&](const store::Study& study) {
    return study.state != store::State::done ||
           (study.accuracy != plan.accuracy && study.accuracy != "default");
  });
  // Each accuracy has a leader. Times say nothing of another objective, so there the plan's own accuracy
  // wins.
  studies = best_studies(std::move(studies));
  const auto best = std::ranges::min_element(studies, {}, [&](const store::Study& study) {
    return std::pair(plan.objective == "time" ? study.best->time_s : 0, study.accuracy != plan.accuracy);
  });
  return best == studies.end() ? std::nullopt : std::optional(*best);
}

std::optional<store::Study> find_unfinished(store::Library& library, const Plan& plan) {
  const Target target = device_of(plan).target;
  std::vector<store::Study> studies = searches_for(library, plan);
  std::erase_if(studies, [&](const store::Study& study) {
    return (study.state != store::State::stopped && study.state != store::State::interrupted) ||
           study.strategy != plan.strategy || study.accuracy != plan.accuracy ||
           !measure::builds_alike(study.generator, measure::generator_version(plan.task, target));
  });
  return studies.empty() ? std::nullopt : std::optional(studies.back());
}

} // namespace ridgeline::study
