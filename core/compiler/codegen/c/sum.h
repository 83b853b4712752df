// An integer of the generated code, as a sum of terms whose ranges are known. Dividing or clamping one moves
// as much as it can outside the operation. That is how the printer learns, with no case for any operator,
// that a bounds check is needless or that a vector's lanes are adjacent and aligned.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ridgeline::codegen::gpu {

// factor * (a value from 0 to `maximum`).
struct Term {
  std::string text;
  std::int64_t maximum = 0;
  std::int64_t factor = 1;
  bool is_compound = false; // More than a variable's name.
  bool varies = false;      // From one lane of a vector to the next.
  std::string axis;         // The user's name for it, if it has one.
};

struct Sum {
  Sum(std::int64_t value = 0) : constant(value) {}
  explicit Sum(Term term);

  [[nodiscard]] std::int64_t low() const;
  [[nodiscard]] std::int64_t high() const;
  [[nodiscard]] bool is_multiple_of(std::int64_t unit) const;
  [[nodiscard]] bool varies() const;
  // Too large for an int, so that its text has the type `wide`.
  [[nodiscard]] bool is_wide() const;
  [[nodiscard]] std::string text() const;

  std::vector<Term> terms; // The largest factor first.
  std::int64_t constant;
};

// From 0 to count - 1.
[[nodiscard]] Sum variable(std::string name, std::int64_t count, bool varies = false);

[[nodiscard]] Sum operator+(Sum a, const Sum& b);
[[nodiscard]] Sum operator*(Sum sum, std::int64_t factor);
// These three take a sum that is not negative wherever its value matters.
[[nodiscard]] Sum operator/(const Sum& sum, std::int64_t divisor);
[[nodiscard]] Sum operator%(const Sum& sum, std::int64_t divisor);
// The sum where it is below `size`, and elsewhere some value that is.
[[nodiscard]] Sum kept_below(const Sum& sum, std::int64_t size);

} // namespace ridgeline::codegen::gpu
