// The value of each operation in f64, and how it passes on and adds to rounding error.
#pragma once

#include "core/compiler/tensor/expr.h"

#include <cmath>
#include <limits>
#include <span>

namespace ridgeline::tensor {

// The error estimates are first-order, and for f64 the reference errs as much as the kernel. So a kernel may
// be off by this many times the estimate.
inline constexpr double margin = 4;
// Rounding a factor to 8 bits moves each term by about 1/330 of its size, with a random sign. With the margin
// this allows ten times the spread of the sum's error.
inline constexpr double quantised_levels = 128;
inline constexpr double unknown_error = std::numeric_limits<double>::infinity();

// A NaN or an infinity with a finite error is certain: a right kernel gives the same.
struct Bounded {
  double value = 0;
  double error = 0;       // `unknown_error` where nothing can be said, as after a division by almost zero.
  std::int64_t whole = 0; // In a whole type: the value again, with all its bits.

  [[nodiscard]] bool is_known() const { return error < unknown_error; }
};

[[nodiscard]] inline Bounded exactly(std::int64_t whole) {
  return {static_cast<double>(whole), 0, whole};
}
// A whole type takes the nearest value of its arithmetic type.
[[nodiscard]] Bounded exactly(long double value, Type type);

// The arithmetic of a real type.
struct Rounding {
  explicit Rounding(Type type)
      : unit(type == Type::f64 ? 0x1p-53 : 0x1p-24),
        smallest(type == Type::f64 ? 1e-290 : std::numeric_limits<float>::min()),
        largest(type == Type::f64 ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max()) {}

  // A finite `value`, computed to within `units` roundings from operands whose errors moved it by `carried`.
  [[nodiscard]] Bounded round(double value, double carried, double units = 1) const {
    const double size = std::abs(value);
    const double error = carried + units * unit * size + smallest;
    return size + margin * error < largest ? Bounded{value, error} : overflow(value, error);
  }
  [[nodiscard]] Bounded overflow(double value, double error) const;

  // Each addition errs by up to a rounding of the partial sum, with a random sign. On random data the partial
  // sums stay within the total plus a few times `spread`, the root of the sum of the terms' squares. `drift`
  // is the share of the roundings that do not cancel.
  [[nodiscard]] Bounded sum(double total, double spread, double carried, double terms, double drift) const {
    const double partial = std::abs(total) + 4 * spread;
    const double units = std::sqrt(terms) + drift * terms;
    return partial < largest / 2 ? round(total, carried + unit * units * partial + terms * smallest)
                                 : Bounded{total, unknown_error};
  }

  double unit;
  double smallest;
  double largest;
};

// Applies an operation's node to each element of its operands, and leaves the results in the first.
void apply(const Expr& node, std::span<Bounded> a, const Bounded* b, const Bounded* c);

// What a tensor of this type holds once a value is written to it. A real value in a whole type is rounded,
// and saturates.
[[nodiscard]] Bounded stored(Bounded value, Type from, Type to);

} // namespace ridgeline::tensor
