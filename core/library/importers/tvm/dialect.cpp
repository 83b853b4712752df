#include "core/library/importers/tvm/dialect.h"

#include "core/base/hash.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace ridgeline::importers {
namespace {

constexpr double failure_s = 1e9; // What TVM writes for no time.
constexpr double latest_unix_s = 1e11;

// By TVM's error_no, from 1.
constexpr std::array<std::pair<Status, const char*>, 8> errors{
    {{Status::invalid, "the config was rejected"},
     {Status::build_error, "the host's compiler failed"},
     {Status::build_error, "the device's compiler failed"},
     {Status::run_error, "it failed on the device"},
     {Status::wrong_answer, "the answer was wrong"},
     {Status::build_timeout, "the build timed out"},
     {Status::run_timeout, "the run timed out"},
     {Status::run_error, "the cause is unknown"}}};

bool is_shape(const Json& json) {
  return !json.items.empty() && std::ranges::all_of(json.items, &Json::is_number);
}

std::string sizes_text(const Json& shape) {
  std::vector<std::string> sizes(shape.items.size());
  std::ranges::transform(shape.items, sizes.begin(), [](const Json& size) { return dump(size); });
  return join(sizes, "×");
}

} // namespace

std::uint64_t hash_of(const Json& json) {
  std::uint64_t hash = json.is_number() ? std::bit_cast<std::uint64_t>(json.real)
                                        : ridgeline::hash_of(json.text) + json.integer;
  for (const Json& item : json.items) {
    hash = json.kind == Json::Kind::object ? hash + mixed(ridgeline::hash_of(item.key) + hash_of(item))
                                           : mixed(hash + hash_of(item));
  }
  return hash;
}

void read_costs(const Json& costs, Trial& trial) {
  if (costs.kind != Json::Kind::list || !std::ranges::all_of(costs.items, &Json::is_number)) {
    throw InputError("its costs are not a list of numbers");
  }
  trial.samples_s = scaled_numbers(costs, 1);
  const double mean_s = std::accumulate(trial.samples_s.begin(), trial.samples_s.end(), 0.0) /
                        static_cast<double>(costs.items.size());
  if (mean_s > 0 && mean_s < failure_s) {
    trial.time_s = mean_s;
  } else {
    trial.status = Status::run_error;
    trial.log = "recorded with no usable time";
  }
  settle_samples(trial);
}

void read_result(const Json& result, LogEntry& entry) {
  const Json& error = result.at(1);
  if (!error.is_number() || !(error.real >= 0 && error.real < 1e9)) {
    throw InputError("its result has no error number");
  }
  if (const auto number = static_cast<std::size_t>(error.real); number == 0) {
    read_costs(result.at(0), entry.trial);
  } else {
    const auto& [status, cause] = errors[std::min(number, errors.size()) - 1];
    entry.trial.status = status;
    entry.trial.log = fmt::format("recorded as TVM's error {}: {}", number, cause);
  }
  const auto within = [](double value, double maximum) { return value > 0 && value < maximum ? value : 0; };
  entry.trial.phases.measure_s = within(result.at(2).real, failure_s);
  entry.unix_s = within(result.at(3).real, latest_unix_s);
}

void add_factors(LogEntry& entry, const std::string& name, const Json& factors, std::size_t first) {
  for (std::size_t factor = first; factor < factors.items.size(); ++factor) {
    entry.settings.emplace_back(name + "." + std::to_string(factor), value_of(factors.items[factor]));
  }
}

std::string short_target(const std::string& target) {
  std::vector<std::string> words = split(target, ' ');
  std::erase_if(words, [](const std::string& word) {
    return word.empty() || word == "-model=unknown" || word.starts_with("-keys=") ||
           word.starts_with("-max_") || word.starts_with("-thread_warp_size=");
  });
  return join(words, " ");
}

std::string fingerprint_of(const std::string& identity) {
  return fmt::format("log-{:016x}", ridgeline::hash_of(identity));
}

std::string shapes_text(const Json& arguments, std::size_t first) {
  const auto is_tensor = [](const Json& argument) { return argument.at(0).text == "TENSOR"; };
  const bool has_tensors = std::ranges::any_of(arguments.items, is_tensor);
  const bool has_shapes = std::ranges::any_of(arguments.items, is_shape);
  std::vector<std::string> parts;
  for (std::size_t i = first; i < arguments.items.size(); ++i) {
    const Json& argument = arguments.items[i];
    if (is_tensor(argument)) {
      parts.push_back(sizes_text(argument.at(is_shape(argument.at(1)) ? 1 : 2)));
    } else if (!has_tensors && (has_shapes ? is_shape(argument) : argument.is_number())) {
      parts.push_back(has_shapes ? sizes_text(argument) : dump(argument));
    }
  }
  return join(parts, ", ");
}

} // namespace ridgeline::importers
