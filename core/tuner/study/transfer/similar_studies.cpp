#include "core/tuner/study/transfer/similar_studies.h"

#include "core/base/error.h"
#include "core/tuner/study/study.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace ridgeline::study {
namespace {

constexpr std::size_t max_similar_studies = 6;
constexpr std::int64_t min_ok_trials = 5;
constexpr double min_shared_knobs = 0.6;

// Among the knobs of `study` that have a choice, the share that `other` has too.
double shared_knobs(const store::Study& study, const store::Study& other) {
  double free = 0;
  double shared = 0;
  for (const Knob& knob : study.knobs) {
    free += knob.values.size() > 1 ? 1 : 0;
    shared += knob.values.size() > 1 && std::ranges::count(other.knobs, knob.name, &Knob::name) > 0 ? 1 : 0;
  }
  return free > 0 ? shared / free : 0;
}

std::optional<double> recorded_distance(const store::Study& study, const store::Study& other) {
  const double shared = shared_knobs(study, other);
  // Part of a file, or a run of it that went on, has another fingerprint and the same times.
  const bool own = other.fingerprint == study.fingerprint ||
                   (other.device_model == study.device_model && other.knobs == study.knobs);
  return other.kernel == study.kernel && shared >= min_shared_knobs && !own ? std::optional(1 - shared)
                                                                            : std::nullopt;
}

// Each doubling of an extent counts 1.
double task_distance(const Task& task, const Task& other) {
  double distance = (task.op == other.op ? 0 : 12) + (task.type == other.type ? 0 : 4);
  const std::vector<tensor::Axis>& others = other.program().stages.front().axes;
  for (const tensor::Axis& axis : task.program().stages.front().axes) {
    const auto match = std::ranges::find(others, axis.name, &tensor::Axis::name);
    distance +=
        match == others.end()
            ? 2
            : std::abs(std::log2(static_cast<double>(axis.extent) / static_cast<double>(match->extent)));
  }
  return distance + (task.text == other.text ? 0 : 0.5);
}

std::optional<double> measured_distance(const store::Study& study, const Task& task,
                                        const store::Study& other) {
  if (other.generator != study.generator || other.device != study.device) {
    return std::nullopt;
  }
  try {
    return task_distance(task, parse_task_text(other.task)) +
           (other.device_model == study.device_model ? 0 : 8) +
           (other.target.isa == study.target.isa ? 0 : 8) +
           (other.target.threads == study.target.threads ? 0 : 4) +
           (other.timing.flush_cache == study.timing.flush_cache ? 0 : 4);
  } catch (const InputError&) {
    return std::nullopt; // A newer release wrote it.
  }
}

// Whether this release gives a generated kernel's task the knobs that its study has.
bool is_current(const store::Study& study) {
  try {
    return study.recorded || !problem_of(study).prior.seed_configs.empty();
  } catch (const InputError&) {
    return false;
  }
}

} // namespace

std::vector<store::Study> find_similar_studies(std::vector<store::Study> studies, const store::Study& study) {
  const Task task = study.recorded ? Task() : parse_task_text(study.task);
  std::vector<std::pair<double, store::Study*>> near;
  for (store::Study& other : studies) {
    if ((study.id > 0 && other.id >= study.id) || other.recorded != study.recorded || !other.format.empty() ||
        other.ok < min_ok_trials) {
      continue;
    }
    if (const auto distance =
            study.recorded ? recorded_distance(study, other) : measured_distance(study, task, other)) {
      near.emplace_back(*distance, &other);
    }
  }
  std::ranges::stable_sort(near, {},
                           [](const auto& each) { return std::pair(each.first, -each.second->ok); });
  std::vector<store::Study> similar_studies;
  std::set<std::tuple<std::string, std::string, int>> seen;
  for (const auto& [distance, other] : near) {
    const std::tuple key(other->recorded ? other->fingerprint : other->task, other->device_model,
                         other->target.threads);
    if (similar_studies.size() < max_similar_studies && !seen.contains(key) && is_current(*other)) {
      seen.insert(key);
      similar_studies.push_back(std::move(*other));
    }
  }
  return similar_studies;
}

Config carry_over(const std::vector<Knob>& from, const Config& config, const std::vector<Knob>& to,
                  Config base) {
  for (std::size_t knob = 0; knob < to.size(); ++knob) {
    const auto source = std::ranges::find(from, to[knob].name, &Knob::name);
    if (source == from.end()) {
      continue;
    }
    const Value& value = source->values.at(config.at(source - from.begin()));
    const std::vector<Value>& values = to[knob].values;
    const auto gap = [&](const Value& own) {
      const auto a = number_of(own);
      const auto b = number_of(value);
      return own == value ? 0 : a && b ? std::abs(std::asinh(*a) - std::asinh(*b)) : HUGE_VAL;
    };
    if (const auto nearest = std::ranges::min_element(values, {}, gap); gap(*nearest) < HUGE_VAL) {
      base[knob] = static_cast<std::uint32_t>(nearest - values.begin());
    }
  }
  return base;
}

} // namespace ridgeline::study
