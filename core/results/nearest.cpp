#include "core/results/nearest.h"

#include "core/base/text.h"
#include "core/device/measure/problem.h"
#include "core/tuner/study/transfer/fitted.h"
#include "core/tuner/study/transfer/similar_studies.h"

#include <algorithm>
#include <cmath>
#include <future>

namespace ridgeline::results {
namespace {

// The operator's name, or the expression.
std::string_view kind_of(const std::vector<std::string>& words) {
  return words.empty() ? std::string_view() : words[words[0].starts_with("--") && words.size() > 1 ? 1 : 0];
}

// Each doubling of a size counts 1, and any other key that differs 4. A key that `other` leaves out has its
// default. It reads words, since parsing thousands of tasks would take too long.
double distance(const Task& task, const std::vector<std::string>& own,
                const std::vector<std::string>& other) {
  double sum = 0;
  for (const auto& [name, value] : task.keys) {
    const auto sets_it = [key = std::string_view(name)](const std::string& word) {
      return word.size() > key.size() && word[key.size()] == '=' && word.starts_with(key);
    };
    const auto theirs = std::ranges::find_if(other, sets_it);
    if (theirs == other.end()) {
      sum += std::ranges::any_of(own, sets_it) ? 4 : 0;
    } else if (const auto text = std::string_view(*theirs).substr(name.size() + 1); text != value) {
      const double ratio = parse_real(value).value_or(0) / parse_real(text).value_or(0);
      sum += ratio > 0 && std::isfinite(ratio) ? std::abs(std::log2(ratio)) : 4;
    }
  }
  return sum;
}

} // namespace

std::optional<Offer> nearest_config(store::Library& library, const study::StudyPlan& plan) {
  if (plan.task.recording()) {
    return std::nullopt;
  }
  const measure::DeviceInfo device = study::device_of(plan);
  const std::vector<std::string> own = shell_split(plan.task.text);
  // Making the space takes a fifth of the time that a large library does.
  auto making = std::async(std::launch::async, [&] { return study::problem_of(plan); });
  std::optional<std::pair<double, store::StudyId>> nearest;
  for (const store::Study& study : study::best_studies(library.outlines())) {
    if (study.recorded || study.is_range() || study.device_model != device.model ||
        study.target.isa != device.target.isa || study.objective != "time") {
      continue;
    }
    if (const std::vector<std::string> other = shell_split(study.task); kind_of(other) == kind_of(own)) {
      const double gap =
          distance(plan.task, own, other) + (study.target.threads == device.target.threads ? 0 : 4);
      // Of equals, the latest.
      nearest = !nearest || gap <= nearest->first ? std::pair(gap, study.id) : *nearest;
    }
  }
  Offer offer{.from = nearest ? library.study(nearest->second) : store::Study()};
  if (!offer.from.best) {
    return std::nullopt;
  }
  const measure::Problem problem = making.get();
  offer.knobs = problem.space.knobs();
  offer.config = study::fitted(offer.from.knobs, offer.from.best->config, problem);
  return offer;
}

} // namespace ridgeline::results
