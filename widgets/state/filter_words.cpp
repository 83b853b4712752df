#include "widgets/state/filter_words.h"

#include "core/base/text.h"
#include "widgets/state/gauge.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ridgeline::widgets {
namespace {

// Rounded away from what the bound keeps, so that reading it back loses no trial.
std::string rounded(double value, bool up) {
  const double unit = std::pow(10, std::floor(std::log10(value)) - 3);
  return fmt::format("{:.10g}",
                     unit * (up ? std::ceil(value / unit - 1e-9) : std::floor(value / unit + 1e-9)));
}

std::string time_word(double time_s, bool is_most, const store::Study& study) {
  if (const Gauge gauge = Gauge::of(study); !gauge.is_time() && (time_s > 0 || !gauge.timed)) {
    const bool at_most = is_most == (gauge.work == 0);
    return gauge.word + (at_most ? "<=" : ">=") + (time_s > 0 ? rounded(gauge.figure(time_s), at_most) : "0");
  }
  const auto [factor, unit] = time_s < 1e-4 ? std::pair(1e6, "us") : std::pair(1e3, "ms");
  return (is_most ? "time<=" : "time>=") + (time_s > 0 ? rounded(time_s * factor, is_most) : "0") + unit;
}

} // namespace

std::string filter_quote(const std::string& text) {
  const bool plain = !text.empty() && text.find_first_of(" \t\n\v\f\r<>=!,\"") == std::string::npos;
  return plain ? text : '"' + join(split(text, '"'), "\"\"") + '"';
}

std::string knob_words(const Knob& knob, const std::vector<bool>& hidden) {
  std::vector<std::string> kept;
  std::vector<std::string> dropped;
  for (std::size_t position = 0; position < hidden.size(); ++position) {
    (hidden[position] ? dropped : kept).push_back(filter_quote(to_string(knob.values[position])));
  }
  const std::string name = filter_quote(knob.name);
  const auto first = static_cast<std::size_t>(std::ranges::find(hidden, false) - hidden.begin());
  const bool is_range =
      kept.size() > 2 &&
      std::ranges::all_of(knob.values,
                          [](const Value& value) {
                            return std::holds_alternative<std::int64_t>(value) ||
                                   std::holds_alternative<double>(value);
                          }) &&
      std::ranges::none_of(hidden.begin() + static_cast<std::ptrdiff_t>(first),
                           hidden.begin() + static_cast<std::ptrdiff_t>(first + kept.size()),
                           std::identity());
  if (is_range) {
    const std::string minimum = first > 0 ? name + ">=" + kept.front() : "";
    const std::string maximum = hidden.back() ? name + "<=" + kept.back() : "";
    return minimum + (minimum.empty() || maximum.empty() ? "" : " ") + maximum;
  }
  return kept.empty() || kept.size() > dropped.size() + 1 ? name + "!=" + join(dropped, ",")
                                                          : name + "=" + join(kept, ",");
}

std::string filter_words(const Filter& filter, const store::Study& study) {
  std::vector<std::string> words;
  for (std::size_t knob = 0; knob < study.knobs.size(); ++knob) {
    if (filter.limits(knob)) {
      words.push_back(knob_words(study.knobs[knob], filter.hidden_values[knob]));
    }
  }
  if (std::isfinite(filter.max_time_s)) {
    words.push_back(time_word(filter.max_time_s, true, study));
  }
  if (filter.min_time_s > 0) {
    words.push_back(time_word(filter.min_time_s, false, study));
  }
  std::array<std::vector<std::string>, 2> statuses; // Shown, and hidden.
  for (const Status status : all_statuses) {
    statuses.at(filter.hidden_statuses[static_cast<std::size_t>(status)] ? 1 : 0)
        .emplace_back(to_string(status));
  }
  if (statuses[0].size() == 1) {
    words.push_back(statuses[0].front());
  } else if (!statuses[1].empty()) {
    words.push_back(statuses[1] == std::vector<std::string>{"ok"} ? "failed"
                                                                  : "status!=" + join(statuses[1], ","));
  }
  return join(words, " ");
}

} // namespace ridgeline::widgets
