#include "core/device/service/runner/check/wide_answer.h"

#include "core/base/hash.h"
#include "core/compiler/tensor/reference/elements.h"
#include "core/device/service/runner/check/expected.h"

#include <cmath>
#include <fmt/format.h>

namespace ridgeline::measure {
namespace {

// It looks for a formula that breaks down, and leaves rounding to the check on the usual inputs.
constexpr double looseness = 10;
constexpr double move_margin = 16;
// A few nudges cannot show every element's sensitivity, so this share may be off if they stay finite.
constexpr double max_stray_share = 1e-3;
constexpr std::int64_t run_length = 4096;

} // namespace

void nudge(const Buffer& buffer, std::uint64_t seed, std::span<char> data) {
  const double step = buffer.type == Type::f64   ? 0x1p-44
                      : buffer.type == Type::f32 ? 0x1p-17
                      : buffer.type == Type::f16 ? 0x1p-10
                                                 : 0x1p-7;
  tensor::with_elements(buffer.type, static_cast<void*>(data.data()), [&]<typename T>(T* elements) {
    for (std::int64_t i = 0; i < buffer.count; ++i) {
      elements[i] =
          T(static_cast<double>(elements[i]) * (mixed(seed + mixed(i)) >> 63 == 0 ? 1 + step : 1 - step));
    }
  });
}

void sign_in_runs(const Buffer& buffer, std::uint64_t seed, std::span<char> data) {
  tensor::with_elements(buffer.type, static_cast<void*>(data.data()), [&]<typename T>(T* elements) {
    for (std::int64_t i = 0; i < buffer.count; ++i) {
      const bool is_negative = i < run_length || mixed(seed + mixed(i / run_length)) >> 63 == 0;
      elements[i] = T(std::copysign(static_cast<double>(elements[i]), is_negative ? -1.0 : 1.0));
    }
  });
}

WideAnswer::WideAnswer(const Buffer& buffer, const Tolerance& tolerance, std::span<const char> content)
    : buffer_(buffer), content_(content.begin(), content.end()), moves_(buffer.count),
      relative_(looseness * std::max(tolerance.relative.value_or(0), usual_tolerance(buffer.type))),
      absolute_(looseness * tolerance.absolute.value_or(0) +
                relative_ * typical_size(buffer.type, content.data(), buffer.count)) {
  allow(content);
}

void WideAnswer::allow(std::span<const char> content) {
  tensor::with_elements(
      buffer_.type, static_cast<const void*>(content.data()), [&]<typename T>(const T* other) {
        const auto* own = reinterpret_cast<const T*>(content_.data());
        for (std::int64_t i = 0; i < buffer_.count; ++i) {
          const auto move =
              static_cast<float>(std::abs(static_cast<double>(other[i]) - static_cast<double>(own[i])));
          moves_[i] = std::isnan(move) ? HUGE_VALF : std::max(moves_[i], move);
        }
      });
}

std::optional<std::string> WideAnswer::fault(std::span<const char> output) const {
  return tensor::with_elements(
      buffer_.type, static_cast<const void*>(output.data()),
      [&]<typename T>(const T* found) -> std::optional<std::string> {
        const auto* wanted = reinterpret_cast<const T*>(content_.data());
        std::int64_t wrong = 0;
        std::int64_t shown = 0;
        bool is_finite = true;
        for (std::int64_t i = 0; i < buffer_.count; ++i) {
          const auto value = static_cast<double>(found[i]);
          const auto answer = static_cast<double>(wanted[i]);
          if (std::isfinite(moves_[i]) &&
              !(std::abs(value - answer) <=
                absolute_ + relative_ * std::abs(answer) + move_margin * moves_[i])) {
            shown = wrong++ == 0 || (is_finite && !std::isfinite(value)) ? i : shown;
            is_finite = is_finite && std::isfinite(value);
          }
        }
        if (is_finite && static_cast<double>(wrong) <= max_stray_share * static_cast<double>(buffer_.count)) {
          return std::nullopt;
        }
        return fmt::format("{}[{}] is {:.9g}, but should be {:.9g}; {} of {} elements {} wrong", buffer_.name,
                           shown, static_cast<double>(found[shown]), static_cast<double>(wanted[shown]),
                           wrong, buffer_.count, wrong == 1 ? "is" : "are");
      });
}

} // namespace ridgeline::measure
