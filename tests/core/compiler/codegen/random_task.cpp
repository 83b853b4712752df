#include "tests/core/compiler/codegen/random_task.h"

#include "core/base/text.h"
#include "core/compiler/tensor/parser.h"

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
  int size(int maximum) {
    return one_in(8)   ? 1
           : one_in(3) ? std::min(maximum, pick<int>({16, 32, 48, 64, 128}))
                       : between(2, maximum);
  }
  std::string type() { return one_in(3) ? "f32" : pick<std::string>({"f64", "f16", "bf16", "i8", "u8"}); }
};

bool is_whole(const std::string& type) {
  return type == "i8" || type == "u8";
}

class ExpressionMaker {
public:
  explicit ExpressionMaker(Random& random) : dice_{random} {}

  std::string make() {
    const Words outputs = axes({"a", "b", "c", "d"}, dice_.between(0, 4));
    const Words reduced = axes({"p", "q", "r"}, dice_.between(0, 3));
    Words all = outputs;
    all.insert(all.end(), reduced.begin(), reduced.end());
    std::string value = dice_.one_in(2) ? read(all) + "*" + read(all) : formula(all, is_whole(type_) ? 1 : 2);
    std::string text = fmt::format("T0[{}] {} {}", shuffled(outputs),
                                   reduced.empty()   ? "="
                                   : dice_.one_in(4) ? dice_.pick<std::string>({"max=", "max=", "min="})
                                                     : "+=",
                                   value);
    for (int stage = 1; dice_.one_in(2) && stage < 4; ++stage) {
      const std::string before = fmt::format("T{}[{}]", stage - 1, order_);
      Words kept = outputs;
      const bool reduces = !kept.empty() && dice_.one_in(3);
      kept.resize(kept.size() - (reduces ? 1 : 0));
      value = fmt::format("{}({}) + {}",
                          dice_.pick<std::string>({"", "relu", is_whole(type_) ? "-" : "tanh", "abs"}),
                          before, formula(outputs, 1));
      text += fmt::format("; T{}[{}] {} {}", stage, shuffled(kept), reduces ? "+=" : "=", value);
      if (reduces) {
        text += dice_.one_in(2)
                    ? fmt::format("; U[{}] = {} - T{}[{}]", join(outputs, ","), before, stage, order_)
                    : "";
        break;
      }
    }
    used_.insert(outputs.begin(), outputs.end());
    std::string task = "--expr " + shell_quote(text) + shapes_ + " dtype=" + type_;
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

  std::string read(Words all, bool is_plain = false) {
    const std::string name = fmt::format("X{}", inputs_++);
    std::ranges::shuffle(all, dice_.random);
    Words indices;
    Words shape;
    for (const std::string& axis : all) {
      if (!dice_.one_in(3) && indices.size() < 3) {
        indices.push_back(is_plain ? *used_.insert(axis).first : index(axis, all));
        shape.push_back(std::to_string(dice_.between(2, 12)));
      }
    }
    shapes_ +=
        !is_plain && !indices.empty() && dice_.one_in(8) ? fmt::format(" {}={}", name, join(shape, "x")) : "";
    if (dice_.one_in(4)) {
      constants_.push_back(name);
    }
    return fmt::format("{}[{}]", name, join(indices, ","));
  }

  // With comparisons, casts, an index's value or a tensor of indices.
  std::string typed_formula(const std::string& a, const Words& all) {
    const std::string axis = all.empty() ? "1" : dice_.pick(all);
    if (dice_.one_in(4)) {
      const std::string indices = read(all, true);
      used_.insert(axis);
      const std::string table = fmt::format("X{}", inputs_++);
      shapes_ += fmt::format(" {}={} {}={}{}", indices.substr(0, indices.find('[')),
                             dice_.pick<std::string>({"i16", "i32", "i64"}), table, dice_.between(1, 20),
                             all.empty() ? "" : "x70");
      return fmt::format("({}+{}[{}])", a, table, all.empty() ? indices : indices + "," + axis);
    }
    const Words whole{"select({0}<{1},{0},{2})", "select({1}!=0&&!({2}>=3),{0},7)",
                      "(i16({0})*i16({1}))",     "(i64({0})*4000000001+{1})",
                      "(i8({0})+bool({1}))",     "ipow(i32({0}),i8({1}))"};
    const Words real{"select({1}>0,sqrt({1}),{0})",
                     "select({1}<={0}||{2}==1,{0},-inf)",
                     "({0}*({1}>=0))",
                     "(floor(4*{1})+{0})",
                     "(round(4*{1})+{0})",
                     "(log1p(abs({0}))+expm1({1}))",
                     "pow(abs({0})+0.5,{1})",
                     "(pow({1},3)+{0})",
                     "(f32(f16({1}))+{0})",
                     "({0}+i32(9*{1})+{2})",
                     "(f64({0})*bf16({1}))"};
    const std::string form = dice_.pick(is_whole(type_) ? whole : real);
    if (form.find("{2}") != std::string::npos) {
      used_.insert(axis);
    }
    return fmt::format(fmt::runtime(form), a, read(all), axis);
  }

  std::string formula(const Words& all, int depth) {
    if (depth == 0 || dice_.one_in(4)) {
      return read(all);
    }
    const std::string a = formula(all, depth - 1);
    if (dice_.one_in(4)) {
      return typed_formula(a, all);
    }
    if (is_whole(type_)) {
      const auto form = dice_.pick<std::string>(
          {"({}+{})", "(-{}*{})", "(({}-3)*({}+2))", "min({},{})", "max(abs({}),relu({}))"});
      return fmt::format(fmt::runtime(form), a, formula(all, depth - 1));
    }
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
  std::string type_ = dice_.type();
  // Points left for the axes still to come. Sums of whole numbers must not wrap.
  int budget_ = is_whole(type_) ? 20000 : 200000;
  int inputs_ = 0;
  std::vector<std::pair<std::string, int>> extents_;
  std::set<std::string> used_;
  std::string order_; // The indices of the latest left side.
  std::string shapes_;
  Words constants_;
};

class OperatorMaker {
public:
  explicit OperatorMaker(Random& random) : dice_{random} {}

  std::string make() {
    const std::string op = text_ =
        dice_.pick<std::string>({"matmul", "dense", "conv2d", "conv2d", "conv2d", "conv3d", "pool2d", "blur",
                                 "outer", "mttkrp", "bsr_dense", "map", "softmax", "transpose", "--einsum"});
    if (op == "conv2d" || op == "conv3d") {
      convolution(op == "conv3d");
    } else if (op == "pool2d") {
      const int block = layout();
      add("c", block * dice_.size(40 / block));
      windows({"h", "w"}, 3, 20, {"0", "1", "2,0,1,2"});
      choose("mode", {"max", "avg"});
    } else if (op == "blur") {
      sizes({"h", "w"}, 90);
      add("k", dice_.between(1, 10));
      choose("sigma", {"0", "0", "0.1", "1.5"});
    } else if (op == "map") {
      sizes({"n"}, 3000);
      choose("fn", is_whole(type_) ? Words{"relu", "abs", "sqrt", "tanh"} : tensor::unary_function_names());
    } else if (op == "softmax" || op == "transpose") {
      sizes({"m", "n"}, 100);
    } else if (op == "--einsum") {
      einsum();
    } else if (op == "bsr_dense") {
      sparse();
    } else {
      product(op);
    }
    if ((op == "matmul" || op == "transpose") && dice_.one_in(3)) {
      add("batch", dice_.between(2, 5));
    }
    return text_ + " dtype=" + type_;
  }

  // The operators that take only floating-point types.
  std::string make_real_layer() {
    const std::string op = text_ =
        dice_.pick<std::string>({"attention", "attention", "layernorm", "rmsnorm", "rotary", "gated_mlp",
                                 "conv_transpose2d", "conv2d", "conv2d"});
    if (op == "attention") {
      const int kv_heads = dice_.between(1, 3);
      const int queries = dice_.size(40);
      text_ += fmt::format(" kv_heads={} h={} s={} t={}", kv_heads, kv_heads * dice_.between(1, 3), queries,
                           queries + dice_.size(30) - 1);
      sizes({"d"}, 40);
      sizes({"b"}, 2);
      choose("causal", {"0", "1"});
    } else if (op == "layernorm" || op == "rmsnorm") {
      sizes({"m", "n"}, 100);
      choose("residual", {"0", "1"});
    } else if (op == "rotary") {
      sizes({"b", "h", "s"}, 6);
      add("d", 2 * dice_.size(40));
      choose("interleaved", {"0", "1"});
    } else if (op == "gated_mlp") {
      sizes({"m", "n", "k"}, 70);
      choose("act", {"silu", "gelu", "relu"});
      choose("const", {"Gate,Up,Down", "Up"});
    } else {
      const int groups = dice_.between(1, 2);
      text_ +=
          fmt::format(" groups={} ic={} oc={}", groups, groups * dice_.size(18), groups * dice_.size(18));
      windows({"h", "w"}, 1, 12, {"0", "1", "3,0,1,2"});
      choose("dilation", {"1", "1", "2,1"});
      choose("layout", {"nchw", "nhwc"});
      op == "conv2d" ? choose("grad", {"input", "weight"}) : fused_steps({"W"});
    }
    return text_ + " dtype=" + (is_whole(type_) ? "f32" : type_);
  }

private:
  template <typename Setting>
  void add(const std::string& key, const Setting& value) {
    text_ += fmt::format(" {}={}", key, value);
  }
  void choose(const std::string& key, const Words& values) { add(key, dice_.pick(values)); }

  void sizes(const Words& keys, int maximum) {
    for (const std::string& key : keys) {
      add(key, dice_.size(maximum));
    }
  }

  void fused_steps(const Words& constants) {
    if (dice_.one_in(3)) {
      add("bias", dice_.between(0, 1));
      add("residual", dice_.between(0, 1));
      choose("act", {"none", "relu", is_whole(type_) ? "relu" : "gelu"});
    }
    if (dice_.one_in(2)) {
      choose("const", constants);
    }
  }

  // Only sums that centre on zero get a scale large enough to saturate some of them.
  void quantisation() {
    if (!is_whole(type_) || dice_.one_in(4)) {
      return;
    }
    const std::string second = dice_.pick<std::string>({"i8", "u8"});
    const auto middle = [&](const std::string& type) {
      return (type == "u8" ? 128 : 0) + dice_.between(-1, 1);
    };
    const bool is_centred = !dice_.one_in(3);
    add("wtype", second);
    add("x_zero", dice_.one_in(3) ? 0 : middle(type_) + dice_.between(-90, 90));
    add("w_zero", is_centred ? middle(second) : 0);
    if (!dice_.one_in(3)) {
      choose("scale", is_centred ? Words{"0.0007", "channel"} : Words{"0.000001"});
      add("y_zero", middle(type_) - 20);
    }
  }

  void sparse() {
    const int rows = dice_.pick<int>({1, 3, 8, 16, 35});
    const int columns = dice_.pick<int>({1, 1, 5, 8, 32});
    add("m", dice_.size(90));
    add("n", rows * dice_.size(140 / rows));
    add("k", columns * dice_.size(140 / columns));
    add("block", fmt::format("{}x{}", rows, columns));
    choose("density", {"0.02", "0.1", "0.4", "1"});
    add("seed", dice_.between(0, 99));
    fused_steps({"W", "W", "X", "X,W"});
  }

  // Gives the size of a block of channels.
  int layout() {
    const int block = dice_.one_in(4) ? dice_.pick<int>({4, 8, 16}) : 1;
    choose("layout", block > 1 ? Words{fmt::format("nchw{}c", block)} : Words{"nchw", "nhwc"});
    return block;
  }

  void product(const std::string& op) {
    sizes({"m", "n"}, op == "mttkrp" ? 50 : 200);
    sizes(op == "outer" ? Words() : op == "mttkrp" ? Words{"k", "l"} : Words{"k"}, op == "mttkrp" ? 20 : 200);
    if (op == "matmul" || op == "dense") {
      quantisation();
    }
    fused_steps(op == "dense"    ? Words{"W", "W", "X"}
                : op == "mttkrp" ? Words{"A", "B,C"}
                                 : Words{"A", "B", "A,B"});
  }

  void windows(const Words& axes, int min_taps, int max_size, const Words& pads) {
    add("n", dice_.between(1, 2));
    for (const std::string& axis : axes) {
      add(axis, dice_.between(7, axis == "w" && dice_.one_in(3) ? 3 * max_size : max_size));
      add("k" + axis, dice_.one_in(2) ? 3 : dice_.between(min_taps, 4));
    }
    choose("stride", {"1", "1", "1", "2", axes.size() == 2 ? "1,3" : "2,1,3"});
    choose("pad", pads);
  }

  void convolution(bool has_depth) {
    const int groups = dice_.one_in(3) ? dice_.between(2, has_depth ? 5 : 20) : 1;
    const bool depthwise = groups > 1 && dice_.one_in(2);
    const int block = layout();
    const auto channels = [&](int maximum) { return block * dice_.size(std::max(2, maximum / block)); };
    if (depthwise && block > 1) {
      text_ += fmt::format(" groups={0} ic={0} oc={0}", channels(32));
    } else {
      const int count = block > 1 ? std::min(groups, 2) : groups;
      add("groups", count);
      add("ic", count * channels(depthwise ? 2 : groups > 1 || has_depth ? 3 : 40));
      add("oc", count * channels(depthwise ? 2 : groups > 1 ? 3 : has_depth ? 20 : 70));
    }
    quantisation();
    if (has_depth) {
      windows({"d", "h", "w"}, 1, 9, {"0", "1", "1,0,2,0,1,1"});
    } else {
      windows({"h", "w"}, 1, 20, {"0", "1", "1", "3,0,1,2", "5"});
    }
    choose("dilation", {"1", "1", "1", "2", has_depth ? "1,2,1" : "2,1"});
    fused_steps({"W", "W", "X"});
  }

  void einsum() {
    std::string letters = "abcdef";
    const auto some_of = [&](std::string from, int minimum, int maximum) {
      std::ranges::shuffle(from, dice_.random);
      return from.substr(0, dice_.between(minimum, maximum));
    };
    Words operands(dice_.between(1, type_ == "u8" ? 2 : type_ == "i8" ? 3 : 4));
    std::ranges::generate(operands, [&] { return some_of(letters, 1, 4); });
    std::erase_if(letters, [&](char letter) { return join(operands, "").find(letter) == std::string::npos; });
    text_ += fmt::format(" '{}->{}'", join(operands, ","), some_of(letters, 0, 4));
    for (const char letter : letters) {
      sizes({{letter}}, letters.size() > 4 || is_whole(type_) ? 7 : 24);
    }
  }

  Dice dice_;
  std::string type_ = dice_.type();
  std::string text_;
};

// A chain of stages on T0[b,i,j], of the kinds that a transformer has.
class PipelineMaker {
public:
  PipelineMaker(Random& random, bool has_ranges) : random_(random), has_ranges_(has_ranges) {}

  std::string make() {
    for (int count = 2 + pick(3); count > 0; --count) {
      add_stage();
    }
    std::string keys;
    for (const char axis : std::string("bijk")) {
      if (axis == 'k' && text_.find('k') == std::string::npos) {
        continue;
      }
      const int high = axis == 'b' ? 1 + pick(3) : 2 + pick(pick(2) == 0 ? 20 : 70);
      const bool is_ranged =
          has_ranges_ && high > 1 && pick(3) == 0 && (constants_.empty() || axis == 'b' || axis == 'i');
      keys += is_ranged ? fmt::format(" {}={}..{}", axis, 1 + pick(high - 1), high)
                        : fmt::format(" {}={}", axis, high);
    }
    return fmt::format("--expr '{}'{}{}", text_, keys,
                       constants_.empty() ? "" : " const=" + constants_.substr(1));
  }

private:
  int pick(int count) { return static_cast<int>(random_() % count); }

  void add_stage() {
    const std::vector<const char*> patterns{
        "{1} = {0} + A{2}[b,i,{3}]",
        "{1} = {0} * {0} - tanh({0})",
        "S{2}[b,i] += {0} * {0}; {1} = {0} / sqrt(S{2}[b,i] + 1) * A{2}[{3}]",
        "S{2}[b,i] max= {0}; R{2}[b,i] min= {0}; {1} = {0} * (S{2}[b,i] - R{2}[b,i])",
        "S{2}[b,{3}] += {0}; {1} = {0} - S{2}[b,{3}] * 0.01",
        ("M{2}[b,i,{3}] = select({3} <= i + {5}, {0}, -inf); S{2}[b,i] max= M{2}[b,i,{3}]; "
         "E{2}[b,i,{3}] = exp(M{2}[b,i,{3}] - S{2}[b,i]); R{2}[b,i] += E{2}[b,i,{3}]; "
         "P{2}[b,i,{3}] = E{2}[b,i,{3}] / R{2}[b,i]; T{2}[b,i,{4}] += P{2}[b,i,{3}] * A{2}[b,{3},{4}]"),
        "T{2}[b,i,{4}] += {0} * W{2}[{3},{4}]",
        "U{2}[{4},{3}] = relu(A{2}[{4},{3}]) * 0.5; T{2}[b,i,{4}] += {0} * U{2}[{4},{3}]"};
    const int kind = pick(static_cast<int>(patterns.size()));
    const char other = last_ == 'j' ? 'k' : 'j';
    const std::string before = fmt::format("T{}[b,i,{}]", number_++, last_);
    text_ += (text_.empty() ? "" : "; ") + fmt::format(fmt::runtime(patterns[kind]), before,
                                                       fmt::format("T{}[b,i,{}]", number_, last_), number_,
                                                       last_, other, pick(4));
    constants_ += kind == 6 && pick(2) == 0 ? fmt::format(",W{}", number_) : "";
    last_ = kind >= 5 ? other : last_;
  }

  Random& random_;
  bool has_ranges_;
  std::string text_;
  std::string constants_;
  int number_ = 0;
  char last_ = 'j'; // The last axis of the last result.
};

} // namespace

std::string random_operator(Random& random) {
  return random() % 4 == 0 ? OperatorMaker(random).make_real_layer() : OperatorMaker(random).make();
}

std::string random_pipeline(Random& random, bool has_ranges) {
  return PipelineMaker(random, has_ranges).make();
}

std::string random_expression(Random& random) {
  return ExpressionMaker(random).make();
}

} // namespace ridgeline::testing
