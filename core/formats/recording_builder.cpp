#include "core/formats/recording_builder.h"

#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <unordered_map>

namespace ridgeline::formats {
namespace {

constexpr double largest_whole = 9e15;

// Python takes 2 and 2.0 for one value, so they are one here. A tuple or None becomes its text.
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

// Numbers ascending, then false and true, then texts as they came. Gives each old position's new one.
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

// Some files had their times replaced by another tool's. Samples that belie the time are dropped.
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

std::uint64_t mixed(std::uint64_t bits) {
  for (int round = 0; round < 3; ++round) {
    bits = (bits ^ (bits >> 32)) * 0x9e3779b97f4a7c15 + 1;
  }
  return bits;
}

// Sums at both levels, so that the order of neither knobs nor entries matters. Libraries store the result.
std::string fingerprint_of(const Recording& recording) {
  std::vector<std::vector<std::uint64_t>> settings;
  for (const Knob& knob : recording.knobs) {
    settings.emplace_back();
    for (const Value& value : knob.values) {
      std::uint64_t hash = 0;
      for (const unsigned char c : knob.name + "=" + to_string(value)) {
        hash = mixed(hash + c);
      }
      settings.back().push_back(hash);
    }
  }
  std::uint64_t sum = 0;
  for (const Trial& trial : recording.trials) {
    std::uint64_t hash = std::bit_cast<std::uint32_t>(static_cast<float>(trial.time_s));
    for (std::size_t knob = 0; knob < settings.size(); ++knob) {
      hash += settings[knob][trial.config[knob]];
    }
    sum += mixed(hash);
  }
  return fmt::format("{:016x}", sum);
}

} // namespace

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

bool RecordingBuilder::is_knob(std::string_view name) const {
  return std::ranges::find(recording_.knobs, name, &Knob::name) != recording_.knobs.end();
}

void RecordingBuilder::add_knob(const std::string& name, const std::vector<Json>& values) {
  if (is_knob(name)) {
    return;
  }
  recording_.knobs.push_back({.name = name});
  numbers_.emplace_back();
  for (const Json& value : values) {
    number(knobs() - 1, value);
  }
}

std::uint32_t RecordingBuilder::number(std::size_t knob, const Json& json) {
  std::vector<Value>& values = recording_.knobs[knob].values;
  const auto [entry, fresh] = numbers_[knob].try_emplace(value_of(json), values.size());
  if (fresh) {
    values.push_back(entry->first);
  }
  return entry->second;
}

bool RecordingBuilder::add(const Json& settings, Trial trial) {
  for (const Knob& knob : recording_.knobs) {
    if (settings[knob.name].key != knob.name) {
      skip(fmt::format("it has no value for '{}'", knob.name));
      return false;
    }
  }
  trial.config.reserve(knobs());
  for (std::size_t knob = 0; knob < knobs(); ++knob) {
    trial.config.push_back(number(knob, settings[recording_.knobs[knob].name]));
  }
  recording_.trials.push_back(std::move(trial));
  return true;
}

void RecordingBuilder::skip(std::string cause) {
  if (recording_.skipped++ == 0) {
    recording_.first_skip = std::move(cause);
  }
}

void RecordingBuilder::finish() {
  std::vector<std::vector<std::uint32_t>> moved;
  moved.reserve(knobs());
  for (Knob& knob : recording_.knobs) {
    moved.push_back(put_in_order(knob));
  }
  std::vector<Trial> trials;
  std::unordered_map<Config, std::size_t, ConfigHash> places;
  for (Trial& trial : recording_.trials) {
    for (std::size_t knob = 0; knob < knobs(); ++knob) {
      trial.config[knob] = moved[knob][trial.config[knob]];
    }
    // Of a config that was measured twice the later entry holds, as it does when Python reads a cache.
    if (const auto [place, fresh] = places.try_emplace(trial.config, trials.size()); fresh) {
      trials.push_back(std::move(trial));
    } else {
      trials[place->second] = std::move(trial);
      skip("it is repeated");
    }
  }
  double wall_s = 0;
  std::int64_t count = 0;
  for (Trial& trial : trials) {
    settle_samples(trial);
    for (double* phase_s : {&trial.phases.build_s, &trial.phases.check_s, &trial.phases.measure_s}) {
      *phase_s = std::isfinite(*phase_s) && *phase_s > 0 ? *phase_s : 0;
      wall_s += *phase_s;
    }
    trial.number = ++count;
    trial.wall_s = wall_s;
    trial.worker = "recorded";
  }
  recording_.trials = std::move(trials);
  recording_.fingerprint = fingerprint_of(recording_);
}

} // namespace ridgeline::formats
