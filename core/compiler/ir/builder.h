// Writes statements in the order and the nesting that they run in.
#pragma once

#include "core/compiler/ir/ir.h"
#include <utility>

namespace ridgeline::ir {

class Builder {
public:
  // Without `names_values`, a `let` adds nothing and gives its value.
  explicit Builder(bool names_values = true) : names_values_(names_values) {}

  void add(Statement statement) { block_.push_back(std::move(statement)); }
  // Gives a variable with this value, or the value itself if it is a number or an atom with a name. `range`
  // is for a caller who knows better than the value's own bounds.
  Index let(const std::string& name, const Index& value, std::optional<tensor::Range> range = {});
  Extent let(const std::string& name, const Extent& extent);
  // A loop of one turn stays, so that a pass can find its place.
  void loop(const std::string& name, const Index& count, const std::string& knob,
            const std::function<void(const Index&)>& body, Loop::Kind kind = Loop::Kind::serial);

  // What `write` adds, which does not go into the current block.
  [[nodiscard]] Block collect(const std::function<void()>& write);
  [[nodiscard]] Block take() { return std::exchange(block_, {}); }

private:
  bool names_values_;
  Block block_;
};

// The share of `total` things that one of `parts` takes.
[[nodiscard]] Span share_of(Builder& out, const std::string& name, const Index& total, const Index& part,
                            std::int64_t parts);

// The digits of a number in mixed radix, of which the last turns fastest.
[[nodiscard]] std::vector<Index> digits_of(Index number, const std::vector<Index>& radices);

} // namespace ridgeline::ir
