#include "core/network/graph/size_proof.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>

namespace ridgeline::graph {
namespace {

// slope × N + offset
struct Line {
  long double slope = 0;
  long double offset = 0;

  [[nodiscard]] bool varies() const { return slope != 0; }
  // Whether it may be the size of an axis.
  [[nodiscard]] bool is_extent() const { return slope == 0 || offset == 0; }
  [[nodiscard]] bool is_never_negative() const { return slope >= 0 && slope + offset >= 0; }
  [[nodiscard]] Line operator-(Line other) const { return {slope - other.slope, offset - other.offset}; }
};

Line through(long double small, long double large) {
  static_assert(large_batch == small_batch + 1);
  const long double slope = small == large || std::isnan(small) ? 0 : large - small;
  return {slope, small - slope * small_batch};
}

enum class Role : std::uint8_t {
  layer, // Its output's sizes are some of its inputs' sizes.
  window,
  elementwise,
  reduction,
  movement, // Of its first input. The others say how.
  joining,
  reshape,
  filling, // It repeats a tensor, up to the sizes that its last input gives.
  slice,
  split,
  gather,
  range,
  measuring,
};

Role role_of(const std::string& op) {
  static const auto roles = [] {
    std::map<std::string, Role> table;
    const auto add = [&](Role role, const char* names) {
      for (const std::string& name : split(names, ' ')) {
        table[name] = role;
      }
    };
    add(Role::window, "AveragePool Conv MaxPool AVERAGE_POOL_2D CONV_2D DEPTHWISE_CONV_2D MAX_POOL_2D");
    add(Role::elementwise,
        "Abs Add And Cast CastLike Ceil Clip Cos Div Elu Equal Erf Exp Floor Gelu Greater GreaterOrEqual "
        "HardSigmoid HardSwish IsNaN LeakyRelu Less LessOrEqual Log Max Mean Min Mod Mul Neg Not Or PRelu "
        "Pow "
        "Reciprocal Relu Round Sigmoid Sin Softplus Sqrt Sub Sum Tanh Where Xor ABS ADD CAST DEQUANTIZE DIV "
        "EXP GELU HARD_SWISH LEAKY_RELU LOGISTIC MAXIMUM MINIMUM MUL NEG PRELU QUANTIZE RELU RELU6 "
        "RELU_0_TO_1 RELU_N1_TO_1 RSQRT SQRT SQUARED_DIFFERENCE SUB TANH");
    add(Role::reduction, "ReduceL2 ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum MEAN REDUCE_MAX SUM");
    add(Role::movement, "Dropout Identity Squeeze Transpose Unsqueeze EXPAND_DIMS SQUEEZE TRANSPOSE");
    add(Role::joining, "Concat CONCATENATION PACK");
    add(Role::reshape, "Flatten Reshape RESHAPE");
    add(Role::filling, "ConstantOfShape Expand Tile");
    add(Role::slice, "Slice STRIDED_SLICE");
    add(Role::split, "Split SPLIT");
    add(Role::gather, "Gather GatherElements GatherND");
    add(Role::range, "Range");
    add(Role::measuring, "Shape Size SHAPE");
    return table;
  }();
  const auto found = roles.find(op);
  return found == roles.end() ? Role::layer : found->second;
}

bool is_one_of(const std::string& op, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, op) != names.end();
}

// Whether an elementwise operator's result is a line, given the lines that it takes.
bool gives_line(const std::string& op, const std::vector<Line>& lines) {
  if (std::ranges::none_of(lines, &Line::varies) || is_one_of(op, {"Neg", "NEG"})) {
    return true;
  }
  const Line a = lines.front();
  const Line b = lines.back();
  if (op == "Where" || is_one_of(op, {"Abs", "ABS"})) {
    return op == "Where" ? !a.varies() : a.is_never_negative();
  }
  if (lines.size() != 2) {
    return false;
  }
  const Line gap = (a - b).slope < 0 ? b - a : a - b;
  if (is_one_of(op, {"Max", "Min", "MAXIMUM", "MINIMUM"})) {
    return !gap.varies() || gap.is_never_negative();
  }
  if (is_one_of(op, {"Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"})) {
    // N ≥ 1 and N < 1 have one answer, though the sides meet at 1.
    const bool ties_alike = (a - b).slope > 0 ? is_one_of(op, {"GreaterOrEqual", "Less"})
                                              : is_one_of(op, {"LessOrEqual", "Greater"});
    return !gap.varies() || gap.slope + gap.offset > (ties_alike ? -1 : 0);
  }
  if (is_one_of(op, {"Div", "Mod"})) {
    return b.varies() ? a.offset == 0 && b.offset == 0
                      : a.is_never_negative() && b.offset > 0 && std::fmod(a.slope, b.offset) == 0;
  }
  return is_one_of(op, {"Mul", "MUL"}) ? !a.varies() || !b.varies()
                                       : is_one_of(op, {"Add", "Sub", "Sum", "ADD", "SUB"});
}

// What is known of a tensor, at every batch size.
struct Fact {
  enum class Content : std::uint8_t {
    plain, // Data that batch_proof.h follows, or a constant that no sample and no batch size changes.
    sizes,
    numbered,
    unknown,
  };

  const Transcript::Tensor* small = nullptr;
  const Transcript::Tensor* large = nullptr;
  Content content = Content::plain;
  bool has_known_shape = true;
  bool loses_batch_axis = false; // At a batch of 1. Its elements are still right.
  int axis = -1;                 // The batch's. In a constant, the sample is the outermost part of that axis.
  std::string problem;           // Unless all is known.

  [[nodiscard]] bool is_batched() const { return axis >= 0; }
  [[nodiscard]] std::int64_t extent() const { return is_batched() ? small->shape[axis] / small_batch : 0; }
  [[nodiscard]] std::int64_t elements_before_batch() const {
    return elements({small->shape.begin(), small->shape.begin() + axis});
  }
  [[nodiscard]] std::vector<Line> lines() const {
    std::vector<Line> all;
    for (std::size_t i = 0; small->numbers && large->numbers && i < small->numbers->size(); ++i) {
      all.push_back(through((*small->numbers)[i], large->numbers->at(i)));
    }
    return all;
  }
};
using Content = Fact::Content;

Fact compared(const Transcript::Tensor& small, const Transcript::Tensor& large) {
  Fact fact{.small = &small, .large = &large};
  fact.has_known_shape = small.shape.size() == large.shape.size() && small.is_constant == large.is_constant;
  for (int axis = 0; fact.has_known_shape && axis < std::ssize(small.shape); ++axis) {
    if (const Line size = through(small.shape[axis], large.shape[axis]); size.varies()) {
      fact.has_known_shape = size.is_extent() && std::exchange(fact.axis, axis) < 0;
    }
  }
  return fact;
}

// The rules for one operator, whose inputs have known shapes.
class SizeRule {
public:
  SizeRule(const Transcript::Step& small, const Transcript::Step& large, std::vector<Fact> inputs)
      : step_(small), large_(large), role_(role_of(small.op)), inputs_(std::move(inputs)) {}

  // Whether the shapes that the outputs have in the two readings tell those at every batch size.
  [[nodiscard]] bool keeps_shapes_known(const std::vector<Fact>& outputs) const {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (is_setting(i) && !is_known_setting(inputs_[i])) {
        return false;
      }
    }
    if (role_ == Role::split) {
      // Equal parts are rounded up unless they come out even.
      const auto differs = [&](const Fact& part) { return part.extent() != outputs.front().extent(); };
      return (step_.op == "Split" && inputs_.size() > 1) || std::ranges::none_of(outputs, differs);
    }
    if (role_ == Role::range && outputs.front().is_batched()) {
      return is_integer(inputs_[0].small->type) &&
             inputs_[1].lines().front().offset == inputs_[0].lines().front().offset &&
             std::fmod(inputs_[1].lines().front().slope, inputs_[2].lines().front().offset) == 0 &&
             inputs_[0].content == Content::plain && inputs_[2].content == Content::plain;
    }
    if (role_ == Role::range) {
      return !has(Content::sizes);
    }
    return (role_ != Role::window || std::ranges::max(inputs_, {}, &Fact::axis).axis <= 0) &&
           std::ranges::equal(step_.cuts, large_.cuts, is_same_cut);
  }

  // Whether the result has the same elements if an input has lost its batch axis of 1.
  [[nodiscard]] bool takes_lost_axis(const Fact& output) const {
    if (role_ == Role::reshape) {
      // A size of 0 stands for the input's.
      return inputs_.size() == 2 && std::ranges::all_of(inputs_[1].lines(), [](Line size) {
               return size.varies() || size.offset != 0;
             });
    }
    if (step_.op == "MatMul") {
      return inputs_[0].axis == 0 && !inputs_[1].is_batched() && inputs_[1].small->shape.size() == 2;
    }
    return role_ == Role::elementwise && output.axis == 0 &&
           std::ranges::all_of(inputs_, [&](const Fact& input) {
             const std::size_t rank = input.small->shape.size();
             return input.loses_batch_axis ? rank == output.small->shape.size()
                                           : rank < output.small->shape.size();
           });
  }

  [[nodiscard]] bool loses_batch_axis() const {
    return (step_.drops_all_ones && inputs_[0].extent() == 1) ||
           (role_ != Role::reshape && std::ranges::any_of(inputs_, &Fact::loses_batch_axis));
  }

  [[nodiscard]] Content content_of(const Fact& output) const {
    if (role_ == Role::measuring) {
      return Content::sizes;
    }
    if (role_ == Role::range) {
      return output.is_batched() ? Content::numbered : Content::plain;
    }
    if (has(Content::unknown)) {
      return Content::unknown;
    }
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (!is_setting(i) && inputs_[i].content == Content::sizes) {
        return gives_sizes(output) ? Content::sizes : Content::unknown;
      }
    }
    if (!output.small->is_constant) {
      // batch_proof.h checks that such indices pick each sample's own rows.
      const bool picks = role_ == Role::gather && inputs_[0].content == Content::plain &&
                         inputs_[0].is_batched() && !inputs_[0].small->is_constant;
      return !has(Content::numbered) || picks ? Content::plain : Content::unknown;
    }
    if (!folds_each_sample(output)) {
      return Content::unknown;
    }
    return !has(Content::numbered)   ? Content::plain
           : keeps_numbering(output) ? Content::numbered
                                     : Content::unknown;
  }

private:
  static bool is_same_cut(const Transcript::Cut& small, const Transcript::Cut& large) {
    const Line size = through(small.size, large.size);
    const auto is_alike = [&](Line end) {
      return size.varies() ? end.offset == 0 || (!end.varies() && std::abs(end.offset) >= INT32_MAX)
                           : !end.varies();
    };
    return small.step == large.step && (small.step == 1 || !size.varies()) &&
           is_alike(through(small.start, large.start)) && is_alike(through(small.end, large.end));
  }

  [[nodiscard]] bool has(Content content) const {
    return std::ranges::find(inputs_, content, &Fact::content) != inputs_.end();
  }

  // Whether an input's elements may decide the output's shape.
  [[nodiscard]] bool is_setting(std::size_t position) const {
    switch (role_) {
    case Role::layer:
      return position > 0 && is_one_of(step_.op, {"Pad", "PAD"});
    case Role::window:
    case Role::elementwise:
    case Role::joining:
    case Role::gather:
      return false;
    default:
      return role_ == Role::range || step_.op == "ConstantOfShape" ||
             position != (step_.op == "SPLIT" ? 1 : 0);
    }
  }

  [[nodiscard]] bool is_known_setting(const Fact& setting) const {
    if (setting.content != Content::sizes) {
      return setting.content == Content::plain && !setting.is_batched();
    }
    // A slice's cuts have its ends, and its axes must be fixed.
    if (role_ == Role::slice) {
      return &setting == &inputs_[1] || &setting == &inputs_[2];
    }
    return role_ == Role::range ||
           ((role_ == Role::reshape || role_ == Role::filling || step_.op == "Split") &&
            std::ranges::all_of(setting.lines(), &Line::is_extent));
  }

  // For an operator that takes a list of sizes as data.
  [[nodiscard]] bool gives_sizes(const Fact& output) const {
    const Type type = output.small->type;
    if (!output.small->numbers || !output.large->numbers || output.is_batched() ||
        std::ranges::any_of(inputs_, &Fact::is_batched)) {
      return false;
    }
    if (role_ == Role::reduction) {
      return is_integer(type) &&
             (step_.op == "ReduceProd" ? std::ranges::count_if(inputs_[0].lines(), &Line::varies) == 1
                                       : is_one_of(step_.op, {"ReduceSum", "SUM"}));
    }
    if (role_ != Role::elementwise) {
      return role_ != Role::layer && (role_ != Role::gather || inputs_[1].content == Content::plain);
    }
    if (is_one_of(step_.op, {"Cast", "CastLike", "CAST"})) {
      return type == Type::i32 || type == Type::i64 || type == Type::f32 || type == Type::f64;
    }
    for (std::size_t i = 0; i < output.small->numbers->size(); ++i) {
      std::vector<Line> lines;
      for (const Fact& input : inputs_) {
        const std::vector<Line> own = input.lines();
        if (own.size() != 1 && own.size() != output.small->numbers->size()) {
          return false;
        }
        lines.push_back(own[i % own.size()]);
        if (lines.back().varies() && is_real(input.small->type)) {
          return false;
        }
      }
      if (!gives_line(step_.op, lines)) {
        return false;
      }
    }
    return true;
  }

  // Whether a constant was computed within each sample's part of its inputs.
  [[nodiscard]] bool folds_each_sample(const Fact& output) const {
    const auto batched = std::ranges::count_if(inputs_, &Fact::is_batched);
    if (batched == 0 || elements(output.small->shape) == 0) {
      return true;
    }
    if (role_ == Role::reshape) {
      return output.is_batched() && output.elements_before_batch() == inputs_[0].elements_before_batch();
    }
    const bool is_local = role_ == Role::gather ? step_.op == "Gather" && batched == 1 : role_ != Role::layer;
    return is_local && std::ranges::all_of(inputs_, [&](const Fact& input) {
             return !input.is_batched() || input.extent() == output.extent();
           });
  }

  [[nodiscard]] bool keeps_numbering(const Fact& output) const {
    if (output.small->type != Type::i32 && output.small->type != Type::i64) {
      return false;
    }
    if (role_ == Role::elementwise) {
      return is_one_of(step_.op, {"Add", "Cast", "CastLike", "Sub"}) ||
             (step_.op == "Mul" && std::ranges::count(inputs_, Content::numbered, &Fact::content) == 1);
    }
    return role_ != Role::reduction && (role_ != Role::gather || inputs_[1].content == Content::plain);
  }

  const Transcript::Step& step_;
  const Transcript::Step& large_;
  Role role_;
  std::vector<Fact> inputs_;
};

class Prover {
public:
  Prover(const Transcript& small, const Transcript& large) : small_(small), large_(large) {}

  Fact& fact_of(const std::string& tensor) {
    // An input that is left out is like any fixed setting.
    static const Transcript::Tensor absent{.is_constant = true};
    const auto [entry, is_new] = facts_.try_emplace(tensor);
    if (is_new) {
      const bool is_read = small_.tensors.contains(tensor) && large_.tensors.contains(tensor);
      entry->second =
          is_read ? compared(small_.tensors.at(tensor), large_.tensors.at(tensor)) : compared(absent, absent);
      const Fact& fact = entry->second;
      if (fact.is_batched()) {
        max_sample_elements_ = std::max(max_sample_elements_, elements(fact.small->shape) / small_batch);
      }
    }
    return entry->second;
  }

  void follow(const Transcript::Step& step, const Transcript::Step& large) {
    const std::vector<Fact> inputs = facts_of(step.inputs, step.op == "CastLike" ? 1 : step.inputs.size());
    const std::vector<Fact> outputs = facts_of(step.outputs, step.outputs.size());
    if (outputs.empty()) {
      return;
    }
    const SizeRule rule(step, large, inputs);
    const bool has_lost_axis = std::ranges::any_of(inputs, &Fact::loses_batch_axis);
    const bool are_known = std::ranges::all_of(inputs, &Fact::has_known_shape) &&
                           std::ranges::all_of(outputs, &Fact::has_known_shape) &&
                           rule.keeps_shapes_known(outputs) &&
                           (!has_lost_axis || rule.takes_lost_axis(outputs.front()));
    const auto troubled =
        std::ranges::find_if(inputs, [](const Fact& input) { return !input.problem.empty(); });
    const std::string node = fmt::format("node '{}' ({})", step.name, step.op);
    for (const std::string& name : step.outputs) {
      Fact& fact = fact_of(name);
      fact.has_known_shape = are_known;
      fact.content = are_known ? rule.content_of(fact) : Content::unknown;
      fact.loses_batch_axis = are_known && rule.loses_batch_axis();
      if (fact.content == Content::sizes) {
        fact.content = !stays_in_range(fact)                              ? Content::unknown
                       : std::ranges::any_of(fact.lines(), &Line::varies) ? Content::sizes
                                                                          : Content::plain;
      }
      if (fact.content == Content::unknown || fact.loses_batch_axis) {
        fact.problem = troubled != inputs.end() ? troubled->problem
                       : fact.content == Content::unknown
                           ? node + " depends on the size of the batch, or on a sample's place in it"
                           : node + " names no axes, so it drops the batch's axis when the batch is 1";
      }
    }
  }

private:
  std::vector<Fact> facts_of(const std::vector<std::string>& tensors, std::size_t count) {
    std::vector<Fact> facts;
    for (std::size_t i = 0; i < std::min(count, tensors.size()); ++i) {
      facts.push_back(fact_of(tensors[i]));
    }
    while (!facts.empty() && tensors[facts.size() - 1].empty()) {
      facts.pop_back();
    }
    return facts;
  }

  // Whether a list of sizes cannot wrap at any batch whose tensors have under 2³¹ elements.
  [[nodiscard]] bool stays_in_range(const Fact& sizes) const {
    const std::int64_t limit = sizes.small->type == Type::i64 ? INT32_MAX : max_sample_elements_;
    return std::ranges::all_of(sizes.lines(), [&](Line line) {
      return !line.varies() || (std::abs(line.slope) <= limit && std::abs(line.offset) <= limit);
    });
  }

  const Transcript& small_;
  const Transcript& large_;
  std::map<std::string, Fact> facts_;
  std::int64_t max_sample_elements_ = 1;
};

} // namespace

void prove_sizes_alike(const Transcript& small, const Transcript& large, bool needs_batch_axis) {
  Prover prover(small, large);
  for (std::size_t i = 0; i < small.steps.size(); ++i) {
    prover.follow(small.steps[i], large.steps.at(i));
  }
  for (const std::string& output : small.outputs) {
    const Fact& fact = prover.fact_of(output);
    if (fact.content == Content::unknown || (fact.loses_batch_axis && needs_batch_axis)) {
      throw InputError(fact.problem);
    }
    if (fact.content != Content::plain) {
      throw InputError(fmt::format("the output '{}' depends on a sample's place in the batch", output));
    }
  }
}

} // namespace ridgeline::graph
