// The right content of one output of a user's kernel, and the comparison with it.
#pragma once

#include "core/space/trial/test_data.h"

#include <span>

namespace ridgeline::measure {

// Room for another order of summation, and none for a term that is left out of a sum of thousands.
[[nodiscard]] double usual_tolerance(Type type);
// The median size of the elements that are not zero. A sum that cancels errs by a share of this, not of
// itself.
[[nodiscard]] double typical_size(Type type, const char* content, std::int64_t count);

class Expected {
public:
  // Throws WorkError if no element is a finite number.
  Expected(const Buffer& buffer, const Tolerance& tolerance, std::span<const char> content);

  // Leaves every element wrong, so that one which a kernel skips shows.
  void poison(std::span<char> output) const;
  [[nodiscard]] std::optional<std::string> fault(std::span<const char> output) const;

  // The sums of the squares of the differences, and of the answers.
  [[nodiscard]] std::pair<double, double> squares(std::span<const char> output) const;

private:
  [[nodiscard]] bool is_wrong(std::int64_t i, const char* output) const;

  Buffer buffer_;
  std::vector<char> content_;
  double relative_ = 0;
  double absolute_ = 0;
};

} // namespace ridgeline::measure
