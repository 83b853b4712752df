// How accurate a study's kernels must be. docs/accuracy.md states the rule.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace ridgeline {

// `fast` allows algorithms without their guards.
enum class Accuracy : std::uint8_t { standard, fast };

// From "default" or "fast".
[[nodiscard]] Accuracy accuracy_named(std::string_view name);

// "3.1e-07", or "0" for an exact result.
[[nodiscard]] std::string format_error(double relative_error);

// One line: the measured error, and what the accuracy allows.
[[nodiscard]] std::string accuracy_text(Accuracy accuracy, std::optional<double> relative_error);

} // namespace ridgeline
