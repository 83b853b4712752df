#include "tests/core/codegen/random_task.h"

#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace ridgeline::testing {
namespace {

using Words = std::vector<std::string>;

struct Dice {
  Random& random;

  int between(int low, int high) { return low + static_cast<int>(random() % (high - low + 1)); }
  bool one_in(int odds) { return random() % odds == 0; }
  template <typename T>
  T pick(const std::vector<T>& choices) {
    return choices[random() % choices.size()];
  }
  int size(int most) {
    return one_in(8) ? 1 : one_in(3) ? std::min(most, pick<int>({16, 32, 48, 64, 128})) : between(2, most);
  }
  std::string type() { return one_in(3) ? " dtype=f64" : ""; }
};

class ExpressionMaker {
public:
  explicit ExpressionMaker(Random& random) : dice_{random} {}

  std::string make() {
    const Words outputs = axes({"a", "b", "c", "d"}, dice_.between(0, 4));
    const Words reduced = axes({"p", "q", "r"}, dice_.between(0, 3));
    Words all = outputs;
    all.insert(all.end(), reduced.begin(), reduced.end());
    std::string value = dice_.one_in(2) ? read(all) + "*" + read(all) : formula(all, 2);
    std::string text = fmt::format("T0[{}] {} {}", shuffled(outputs),
                                   reduced.empty()   ? "="
                                   : dice_.one_in(4) ? "max="
                                                     : "+=",
                                   value);
    for (int stage = 1; dice_.one_in(2) && stage < 4; ++stage) {
      const std::string before = fmt::format("T{}[{}]", stage - 1, order_);
      Words kept = outputs;
      const bool reduces = !kept.empty() && dice_.one_in(3);
      kept.resize(kept.size() - (reduces ? 1 : 0));
      value = fmt::format("{}({}) + {}", dice_.pick<std::string>({"", "relu", "tanh", "abs"}), before,
                          formula(outputs, 1));
      text += fmt::format("; T{}[{}] {} {}", stage, shuffled(kept), reduces ? "+=" : "=", value);
      if (reduces) {
        text += dice_.one_in(2)
                    ? fmt::format("; U[{}] = {} - T{}[{}]", join(outputs, ","), before, stage, order_)
                    : "";
        break;
      }
    }
    used_.insert(outputs.begin(), outputs.end());
    std::string task = "--expr " + shell_quote(text) + shapes_ + dice_.type();
    for (const auto& [name, extent] : extents_) {
      task += used_.contains(name) ? fmt::format(" {}={}", name, extent) : "";
    }
    return task + (constants_.empty() ? "" : " const=" + join(constants_, ","));
  }

private:
  Words axes(Words names, int count) {
    names.resize(count);
    for (const std::string& name : names) {
      const int extent = dice_.size(std::clamp(budget_, 2, dice_.one_in(2) ? 70 : 9));
      budget_ /= extent;
      extents_.emplace_back(name, extent);
    }
    return names;
  }

  std::string shuffled(Words names) {
    std::ranges::shuffle(names, dice_.random);
    return order_ = join(names, ",");
  }

  std::string index(const std::string& axis, const Words& all) {
    used_.insert(axis);
    switch (dice_.between(0, 15)) {
    case 0:
    case 1: {
      const std::string other = *used_.insert(dice_.pick(all)).first;
      return fmt::format("{}*{}+{}-{}", dice_.between(1, 2), axis, other, dice_.between(0, 2));
    }
    case 2:
      return fmt::format("{}-{}", dice_.between(3, 9), axis);
    case 3:
      return fmt::format("({}+1){}{}", axis, dice_.one_in(2) ? "/" : "%", dice_.between(2, 5));
    default:
      return axis;
    }
  }

  std::string read(Words all) {
    const std::string name = fmt::format("X{}", inputs_++);
    std::ranges::shuffle(all, dice_.random);
    Words indices;
    Words shape;
    for (const std::string& axis : all) {
      if (!dice_.one_in(3) && indices.size() < 3) {
        indices.push_back(index(axis, all));
        shape.push_back(std::to_string(dice_.between(2, 12)));
      }
    }
    shapes_ += !indices.empty() && dice_.one_in(8) ? fmt::format(" {}={}", name, join(shape, "x")) : "";
    if (dice_.one_in(4)) {
      constants_.push_back(name);
    }
    return fmt::format("{}[{}]", name, join(indices, ","));
  }

  std::string formula(const Words& all, int depth) {
    if (depth == 0 || dice_.one_in(4)) {
      return read(all);
    }
    const std::string a = formula(all, depth - 1);
    if (dice_.one_in(3)) {
      return fmt::format(fmt::runtime(dice_.pick<std::string>(
                             {"exp({})", "relu({})", "erf({})", "gelu({})", "sigmoid({})", "sin({})",
                              "cos({})", "(-{})", "sqrt(abs({})+1)", "log(abs({})+0.5)", "(2.5*{})"})),
                         a);
    }
    const std::string form = dice_.pick<std::string>(
        {"({}+{})", "({}-{})", "({}*{})", "({}/(abs({})+1))", "min({},{})", "max({},{})"});
    return fmt::format(fmt::runtime(form), a, formula(all, depth - 1));
  }

  Dice dice_;
  int budget_ = 200000; // Points left for the axes still to come.
  int inputs_ = 0;
  std::vector<std::pair<std::string, int>> extents_;
  std::set<std::string> used_;
  std::string order_; // The indices of the latest left side.
  std::string shapes_;
  Words constants_;
};

} // namespace

std::string random_operator(Random& random) {
  Dice dice{random};
  const std::string op = dice.pick<std::string>({"matmul", "dense", "conv2d", "conv2d"});
  std::string text = op;
  const auto add = [&](const char* key, const auto& value) { text += fmt::format(" {}={}", key, value); };
  if (op == "conv2d") {
    const int groups = dice.one_in(3) ? dice.between(2, 20) : 1;
    add("groups", groups);
    add("ic", groups * dice.size(groups > 1 ? 3 : 40));
    add("oc", groups * dice.size(groups > 1 ? 3 : 70));
    add("n", dice.between(1, 2));
    for (const auto& [size, taps] : {std::pair("h", "kh"), std::pair("w", "kw")}) {
      add(size, dice.between(7, 20));
      add(taps, dice.between(1, 4));
    }
    add("stride", dice.pick<std::string>({"1", "1", "2", "1,3"}));
    add("dilation", dice.pick<std::string>({"1", "1", "2", "2,1"}));
    add("pad", dice.pick<std::string>({"0", "1", "1", "3,0,1,2", "5"}));
    add("layout", dice.pick<std::string>({"nchw", "nhwc"}));
  } else {
    for (const char* key : {"m", "n", "k"}) {
      add(key, dice.size(200));
    }
    if (op == "matmul" && dice.one_in(3)) {
      add("batch", dice.between(2, 5));
    }
  }
  if (dice.one_in(3)) {
    add("bias", dice.between(0, 1));
    add("residual", dice.between(0, 1));
    add("act", dice.pick<std::string>({"none", "relu", "gelu"}));
  }
  if (dice.one_in(2)) {
    add("const",
        op == "matmul" ? dice.pick<std::string>({"A", "B", "A,B"}) : dice.pick<std::string>({"W", "W", "X"}));
  }
  return text + dice.type();
}

std::string random_expression(Random& random) {
  return ExpressionMaker(random).make();
}

} // namespace ridgeline::testing
