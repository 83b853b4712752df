// An integer of the generated code, as a sum of terms whose ranges are known. Each operation folds what those
// ranges decide, and a division moves as much as it can outside itself. That is how a pass or a back end
// learns, with no case for any operator, that a bounds check is needless or that a vector's lanes are
// adjacent.
#pragma once

#include "core/compiler/tensor/program.h"

#include <functional>
#include <memory>
#include <optional>

namespace ridgeline::ir {

struct Atom;

struct Term {
  std::shared_ptr<const Atom> atom;
  std::int64_t factor = 1;
};

struct Index {
  Index(std::int64_t value = 0) : constant(value) {} // NOLINT(*-explicit-*): numbers mix freely with indices.
  explicit Index(Atom atom);

  [[nodiscard]] std::optional<std::int64_t> known() const {
    return terms.empty() ? std::optional(constant) : std::nullopt;
  }
  [[nodiscard]] std::int64_t low() const;
  [[nodiscard]] std::int64_t high() const;
  [[nodiscard]] bool is_multiple_of(std::int64_t unit) const;
  // Null unless it is one atom and nothing else.
  [[nodiscard]] const Atom* atom() const;
  // Whether any atom in it, at any depth, passes the test.
  [[nodiscard]] bool contains(const std::function<bool(const Atom&)>& test) const;
  void for_each_atom(const std::function<void(const Atom&)>& visit) const;

  std::vector<Term> terms; // The largest factor first.
  std::int64_t constant;
};

// What a sum cannot express.
struct Atom {
  enum class Kind : std::uint8_t {
    variable, // A loop or a Let defines it. Two variables are the same only if they are one object.
    element,  // Of `buffer`, which holds whole numbers, at the offset that is its operand.
    product,
    quotient,
    remainder,
    min,
    max,
    less, // These two give 0 or 1.
    equal,
    select,
  };
  Kind kind = Kind::variable;
  std::vector<Index> operands;
  tensor::Range range;
  std::string name; // Of a variable, or of an element's buffer.
  int buffer = -1;
};

// A variable with only one value is that number.
[[nodiscard]] Index variable(std::string name, tensor::Range range);
[[nodiscard]] Index element(std::string name, int buffer, const Index& offset, tensor::Range range);

// Whether they have the same form, which implies the same value.
[[nodiscard]] bool operator==(const Index& a, const Index& b);

[[nodiscard]] Index operator+(Index a, const Index& b);
[[nodiscard]] Index operator-(const Index& a, const Index& b);
[[nodiscard]] Index operator*(const Index& a, const Index& b);
// For these three, wherever the result matters, `a` must not be negative and `b` must be positive.
[[nodiscard]] Index operator/(const Index& a, const Index& b);
[[nodiscard]] Index operator%(const Index& a, const Index& b);
[[nodiscard]] Index divide_up(const Index& a, const Index& b);
// `a` where it is below `size`, and elsewhere some value that is. Unlike `min`, it keeps lanes adjacent.
[[nodiscard]] Index kept_below(const Index& a, std::int64_t size);
[[nodiscard]] Index min(const Index& a, const Index& b);
[[nodiscard]] Index max(const Index& a, const Index& b);
[[nodiscard]] Index less(const Index& a, const Index& b);
[[nodiscard]] Index equal(const Index& a, const Index& b);
[[nodiscard]] Index select(const Index& condition, const Index& a, const Index& b);

// The sum of the products of two lists, such as a point and its strides.
[[nodiscard]] Index dot(const std::vector<Index>& a, const std::vector<Index>& b);

// "256*n_block + min(k, 3)"
[[nodiscard]] std::string to_string(const Index& index);

// A length that may be known only when the kernel runs. Code that needs a constant, as a register tile does,
// is emitted for each case.
struct Extent {
  Extent(std::int64_t length = 1) : value(length), cases{length} {} // NOLINT(*-explicit-*): as Index's.
  Extent(Index length, std::vector<std::int64_t> lengths, bool fills_range = false);

  [[nodiscard]] bool is_fixed() const { return cases.size() == 1; }
  [[nodiscard]] std::int64_t low() const { return cases.front(); }
  [[nodiscard]] std::int64_t high() const { return cases.back(); }
  // What it can leave over when divided by `unit`, in rising order.
  [[nodiscard]] std::vector<std::int64_t> remainders(std::int64_t unit) const;
  [[nodiscard]] bool is_multiple_of(std::int64_t unit) const { return remainders(unit).back() == 0; }
  // The length of one of the pieces of `size` that it is cut into. The last may be shorter.
  [[nodiscard]] Extent piece(const Index& number, std::int64_t size) const;

  Index value;
  std::vector<std::int64_t> cases; // The values that it takes, in rising order.
  bool is_range = false;           // It takes every value between them too.
};

} // namespace ridgeline::ir
