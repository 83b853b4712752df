#include "widgets/state/study_facts.h"

#include "core/base/units.h"
#include "core/tuner/study/recorded.h"

#include <algorithm>
#include <cmath>

namespace ridgeline::widgets {

bool is_import(const store::Study& study) {
  return study.strategy == study::whole_import;
}

std::string state_word(const store::Study& study) {
  if (is_import(study)) {
    return "recorded";
  }
  return !is_stored(study) && study.state == store::State::running ? "queued" : to_string(study.state);
}

std::string short_name(const store::Study& study) {
  return "#" + std::to_string(study.id) + " " + study.strategy;
}

std::string count_of(std::int64_t count, const std::string& thing) {
  return format_count(count) + " " + thing + (count == 1 ? "" : "s");
}

std::string describe_size(const SpaceSize& size) {
  const std::string about = size.exact ? "" : "about ";
  if (size.count < 1e6) {
    // An estimate's last digits mean nothing.
    const double unit = size.exact ? 1 : std::pow(10, std::max(0.0, std::floor(std::log10(size.count)) - 2));
    return about + format_count(std::llround(std::round(size.count / unit) * unit));
  }
  for (const auto& [unit, name] : {std::pair(1e6, " million"), {1e9, " billion"}, {1e12, " trillion"}}) {
    if (size.count < 999.5 * unit) {
      return about + format_number(size.count / unit) + name;
    }
  }
  return about + format_number(size.count);
}

std::optional<double> time_left_s(const store::Study& study) {
  std::optional<double> left_s;
  if (study.budget.time_s) {
    left_s = *study.budget.time_s - study.wall_s;
  }
  if (study.budget.trials && study.trials > 0) {
    const double by_trials_s = static_cast<double>(*study.budget.trials - study.trials) * study.wall_s /
                               static_cast<double>(study.trials);
    left_s = std::min(left_s.value_or(by_trials_s), by_trials_s);
  }
  return left_s ? std::optional(std::max(*left_s, 0.0)) : std::nullopt;
}

} // namespace ridgeline::widgets
