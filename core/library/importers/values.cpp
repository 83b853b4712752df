#include "core/library/importers/values.h"

#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ridgeline::importers {

constexpr double largest_whole = 9e15;

Value value_of(const Json& json) {
  switch (json.kind) {
  case Json::Kind::null:
    return std::string("None");
  case Json::Kind::boolean:
    return json.integer != 0;
  case Json::Kind::integer:
    return json.integer;
  case Json::Kind::real:
    if (!std::isfinite(json.real)) {
      return fmt::format("{}", json.real);
    }
    return json.real == std::trunc(json.real) && std::abs(json.real) < largest_whole
               ? Value(static_cast<std::int64_t>(json.real))
               : Value(json.real);
  case Json::Kind::text:
    return json.text;
  default:
    std::vector<std::string> parts;
    for (const Json& item : json.items) {
      parts.push_back((item.key.empty() ? "" : item.key + ":") + to_string(value_of(item)));
    }
    return "(" + join(parts, " ") + ")";
  }
}

std::vector<std::uint32_t> put_in_order(Knob& knob) {
  std::vector<std::uint32_t> order(knob.values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t old) {
    const Value& value = knob.values[old];
    const bool* flag = std::get_if<bool>(&value);
    const std::optional<double> number = number_of(value);
    return number            ? std::pair(0, *number)
           : flag != nullptr ? std::pair(1, *flag ? 1.0 : 0.0)
                             : std::pair(2, 0.0);
  });
  const bool real = std::ranges::any_of(
      knob.values, [](const Value& value) { return std::holds_alternative<double>(value); });
  std::vector<Value> values;
  std::vector<std::uint32_t> moved(order.size());
  for (const std::uint32_t old : order) {
    moved[old] = values.size();
    const std::optional<double> number = number_of(knob.values[old]);
    values.push_back(real && number ? Value(*number) : knob.values[old]);
  }
  knob.values = std::move(values);
  return moved;
}

std::vector<double> scaled_numbers(const Json& list, double scale) {
  std::vector<double> numbers;
  numbers.reserve(list.items.size());
  for (const Json& item : list.items) {
    if (item.is_number()) {
      numbers.push_back(item.real * scale);
    }
  }
  return numbers;
}

void settle_samples(Trial& trial) {
  const auto count = static_cast<double>(trial.samples_s.size());
  const double mean_s = std::reduce(trial.samples_s.begin(), trial.samples_s.end()) / std::max(count, 1.0);
  if (trial.status != Status::ok || !(mean_s < 2 * trial.time_s && trial.time_s < 2 * mean_s)) {
    trial.samples_s.clear();
  } else if (count > 1) {
    double squares = 0;
    for (const double sample_s : trial.samples_s) {
      squares += (sample_s - mean_s) * (sample_s - mean_s);
    }
    trial.ci_s = 1.96 * std::sqrt(squares / (count - 1) / count);
  }
}

Status failure_of(const Json& entry, Status otherwise) {
  const Status own = parse_status(entry["ridgeline_status"].text).value_or(Status::ok);
  return own == Status::ok ? otherwise : own;
}

std::optional<double> seconds_in(std::string_view unit) {
  // "mil" rather than "milli", since most T4 files misspell it.
  for (const auto& [symbol, word, seconds] :
       {std::tuple("s", "sec", 1.0), std::tuple("ms", "mil", 1e-3), std::tuple("us", "micro", 1e-6),
        std::tuple("µs", "usec", 1e-6), std::tuple("ns", "nano", 1e-9), std::tuple("μs", "usec", 1e-6),
        std::tuple("ms", "msec", 1e-3), std::tuple("ns", "nsec", 1e-9)}) {
    if (unit == symbol || unit.starts_with(word)) {
      return seconds;
    }
  }
  return std::nullopt;
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> known) {
  return std::ranges::count(known, word) > 0;
}

std::string plain_word(std::string_view text) {
  std::string word(trim(text));
  std::ranges::transform(word, word.begin(), [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
  return word;
}

} // namespace ridgeline::importers
