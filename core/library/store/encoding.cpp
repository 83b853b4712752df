#include "core/library/store/encoding.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <bit>
#include <charconv>

namespace ridgeline::store {
namespace {

using Json = nlohmann::json;

static_assert(std::endian::native == std::endian::little, "samples are stored as they lie in memory");

std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Value to_value(const Json& json) {
  if (json.is_boolean()) {
    return json.get<bool>();
  }
  if (json.is_number_integer()) {
    return json.get<std::int64_t>();
  }
  if (json.is_number()) {
    return json.get<double>();
  }
  return json.get<std::string>();
}

} // namespace

std::string encode_knobs(const std::vector<Knob>& knobs) {
  Json list = Json::array();
  for (const Knob& knob : knobs) {
    Json values = Json::array();
    for (const Value& value : knob.values) {
      std::visit([&](const auto& held) { values.push_back(held); }, value);
    }
    list.push_back({{"name", knob.name}, {"values", values}, {"help", knob.help}});
  }
  return dump(list);
}

std::optional<std::vector<Knob>> decode_knobs(const std::string& text) {
  try {
    std::vector<Knob> knobs;
    for (const Json& entry : Json::parse(text)) {
      Knob knob{.name = entry.at("name").get<std::string>()};
      knob.help = entry.at("help").get<std::string>();
      for (const Json& value : entry.at("values")) {
        knob.values.push_back(to_value(value));
      }
      knobs.push_back(std::move(knob));
    }
    return knobs;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

std::string encode_config(const Config& config) {
  constexpr std::size_t max_digits = 10;
  std::string text(2 + config.size() * (max_digits + 1), ',');
  char* at = text.data();
  for (const std::uint32_t position : config) {
    at = std::to_chars(at + 1, at + 1 + max_digits, position).ptr;
  }
  text.resize(std::max<std::size_t>(at - text.data(), 1) + 1);
  text.front() = '[';
  text.back() = ']';
  return text;
}

// By hand, since a window reads 100,000 of these when it opens a study.
std::optional<Config> decode_config(const std::string& text, const std::vector<Knob>& knobs) {
  Config config(knobs.size());
  const char* at = text.data();
  const char* end = at + text.size();
  for (std::size_t knob = 0; knob < knobs.size(); ++knob) {
    if (at == end) {
      return std::nullopt;
    }
    const auto [next, error] = std::from_chars(at + 1, end, config[knob]);
    if (error != std::errc() || config[knob] >= knobs[knob].values.size()) {
      return std::nullopt;
    }
    at = next;
  }
  return config;
}

std::string encode_narrowing(const Narrowing& narrowing) {
  return dump(narrowing);
}

std::optional<Narrowing> decode_narrowing(const std::string& text, const std::vector<Knob>& knobs) {
  try {
    return tidied(knobs, Json::parse(text).get<Narrowing>());
  } catch (const Json::exception&) {
    return std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::string encode_options(const std::map<std::string, std::string>& options) {
  return dump(options);
}

std::optional<std::map<std::string, std::string>> decode_options(const std::string& text) {
  try {
    return Json::parse(text).get<std::map<std::string, std::string>>();
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

std::string encode_tags(const std::vector<std::string>& tags) {
  return join(tags, " ");
}

std::vector<std::string> decode_tags(const std::string& text) {
  return text.empty() ? std::vector<std::string>() : split(text, ' ');
}

std::string encode_samples(const std::vector<double>& samples) {
  const auto* bytes = reinterpret_cast<const char*>(samples.data());
  return {bytes, bytes + samples.size() * sizeof(double)};
}

std::optional<std::vector<double>> decode_samples(const std::string& bytes) {
  if (bytes.size() % sizeof(double) != 0) {
    return std::nullopt;
  }
  std::vector<double> samples(bytes.size() / sizeof(double));
  std::ranges::copy(bytes, reinterpret_cast<char*>(samples.data()));
  return samples;
}

std::optional<std::string> encode_metrics(const std::map<std::string, double>& metrics) {
  return metrics.empty() ? std::nullopt : std::optional(dump(metrics));
}

std::optional<std::map<std::string, double>> decode_metrics(const std::string& text) {
  std::map<std::string, double> metrics;
  if (text.empty()) {
    return metrics;
  }
  const Json json = Json::parse(text, nullptr, false);
  if (!json.is_object()) {
    return std::nullopt;
  }
  for (const auto& [name, value] : json.items()) {
    // JSON has no infinity or NaN, so those were written as null.
    metrics[name] = value.is_number() ? value.get<double>() : std::numeric_limits<double>::quiet_NaN();
  }
  return metrics;
}

} // namespace ridgeline::store
