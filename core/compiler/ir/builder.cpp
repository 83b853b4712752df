#include "core/compiler/ir/builder.h"

#include "core/base/integer.h"

#include <utility>

namespace ridgeline::ir {

Index Builder::let(const std::string& name, const Index& value, std::optional<tensor::Range> range) {
  const Atom* atom = value.atom();
  if (!names_values_ || value.known() || (atom != nullptr && atom->kind == Atom::Kind::variable)) {
    return value;
  }
  Index result = variable(name, range.value_or(tensor::Range{value.low(), value.high()}));
  if (!result.known()) {
    add(Let{result, value});
  }
  return result;
}

Extent Builder::let(const std::string& name, const Extent& extent) {
  return {let(name, extent.value, tensor::Range{extent.low(), extent.high()}), extent.cases, extent.is_range};
}

void Builder::loop(const std::string& name, const Index& count, const std::string& knob,
                   const std::function<void(const Index&)>& body, Loop::Kind kind) {
  const Index turn = variable(name, {0, count.high() - 1});
  add(Loop{kind, turn, count, knob, collect([&] { body(turn); })});
}

Block Builder::collect(const std::function<void()>& write) {
  Block outer = std::exchange(block_, {});
  write();
  return std::exchange(block_, std::move(outer));
}

Span share_of(Builder& out, const std::string& name, const Index& total, const Index& part,
              std::int64_t parts) {
  if (total.is_multiple_of(parts)) {
    return {part * (total / parts), total / parts};
  }
  const Index first = out.let(name + "_first", part * total / parts);
  return {first, out.let(name + "_count", (part + 1) * total / parts - first,
                         tensor::Range{total.low() / parts, ceil_div(total.high(), parts)})};
}

std::vector<Index> digits_of(Index number, const std::vector<Index>& radices) {
  std::vector<Index> digits(radices.size());
  for (std::size_t i = radices.size(); i-- > 0;) {
    digits[i] = i > 0 || radices[i].known() == 1 ? number % radices[i] : number;
    number = number / radices[i];
  }
  return digits;
}

} // namespace ridgeline::ir
