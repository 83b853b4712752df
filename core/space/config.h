// Knobs and configs as plain values. A config holds positions in its knobs' value lists, so it is small and
// quick to compare, and means something only beside those knobs. A study stores its knobs for that reason.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace ridgeline {

using Value = std::variant<std::int64_t, double, bool, std::string>;

struct Knob {
  std::string name;
  std::vector<Value> values; // Numbers ascend.
  std::string help;

  bool operator==(const Knob&) const = default;
};

// For each knob, the position of its value.
using Config = std::vector<std::uint32_t>;

struct ConfigHash {
  std::size_t operator()(const Config& config) const;
};

// Empty for a bool or a text.
[[nodiscard]] std::optional<double> number_of(const Value& value);
// The position of the value that `text` names. A number may be spelt in any way.
[[nodiscard]] std::optional<std::uint32_t> find_value(const Knob& knob, std::string_view text);
[[nodiscard]] std::vector<std::string> value_names(const Knob& knob);
[[nodiscard]] std::vector<std::string> knob_names(const std::vector<Knob>& knobs);

[[nodiscard]] std::string to_string(const Value& value);
// "mr=6,nr=64", as `--config` takes it.
[[nodiscard]] std::string to_string(const std::vector<Knob>& knobs, const Config& config);

} // namespace ridgeline
