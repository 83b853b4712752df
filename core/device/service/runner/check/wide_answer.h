// The answer of a user's reference on inputs far wider than the usual ones. Such inputs can make any formula
// ill-conditioned, so the tolerance comes from how far the answer moves when the inputs are nudged.
#pragma once

#include "core/space/trial/test_data.h"

#include <span>

namespace ridgeline::measure {

// Moves each real element by a few roundings.
void nudge(const Buffer& buffer, std::uint64_t seed, std::span<char> data);

// Gives long runs of real elements one sign each, so that whole rows are negative. Over the buffer they still
// cancel, so its sum does not outgrow its precision.
void sign_in_runs(const Buffer& buffer, std::uint64_t seed, std::span<char> data);

class WideAnswer {
public:
  WideAnswer(const Buffer& buffer, const Tolerance& tolerance, std::span<const char> content);

  // Takes the reference's answer on nudged inputs.
  void allow(std::span<const char> content);

  // Only where the reference stays finite.
  [[nodiscard]] std::optional<std::string> fault(std::span<const char> output) const;

private:
  Buffer buffer_;
  std::vector<char> content_;
  std::vector<float> moves_; // For each element. Infinite where an answer was not finite.
  double relative_ = 0;
  double absolute_ = 0;
};

} // namespace ridgeline::measure
