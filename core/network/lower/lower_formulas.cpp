// The layers that are index expressions of their own.
#include "core/network/lower/lowering.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::network {
namespace {

std::string real_value(const std::string& read, const graph::Value& value, const Lowering& at) {
  return value.quantisation ? fmt::format("({} * {})", offset_text(read, -value.quantisation->zero),
                                          at.real_text(value.quantisation->scales[0]))
                            : read;
}

std::string stored_value(const std::string& real, const Lowering& at) {
  const graph::Value value = at.output();
  return value.quantisation
             ? offset_text(fmt::format("({}) * {}", real, at.real_text(1.0 / value.quantisation->scales[0])),
                           value.quantisation->zero)
             : real;
}

// `formula` gives the output as it is stored.
Option map_in(Layout layout, const std::string& formula, const Lowering& at) {
  const graph::Shape shape = at.output().shape;
  const std::size_t count = at.layer.node.inputs.size();
  std::vector<Layout> layouts;
  bool is_flat = true; // Every input lies as the output does, so the task is the same in each layout.
  for (std::size_t i = 0; i < count; ++i) {
    const graph::Value input = at.input(i);
    layouts.push_back(!input.data && suits(layout, input.shape, at.net.block) ? layout : Layout::plain);
    is_flat =
        is_flat && (graph::elements(input.shape) == 1 || (input.shape == shape && layouts[i] == layout));
  }
  const Indices indices(is_flat ? graph::Shape{graph::elements(shape)} : shape,
                        is_flat ? 1 : at.block_of(layout));
  Tensors tensors;
  std::vector<std::string> reads;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string name(1, static_cast<char>('A' + i));
    const graph::Value input = at.input(i);
    tensors[name] = {at.id(i), layouts[i]};
    reads.push_back(real_value(name + (is_flat ? indices.of(Layout::plain, {graph::elements(input.shape)})
                                               : indices.of(layouts[i], input.shape)),
                               input, at));
  }
  return at.formula(fmt::format("Y{} = {}", indices.of(is_flat ? Layout::plain : layout),
                                graph::with_inputs(formula, reads)),
                    indices.extents(), tensors, layout);
}

Words sizes(const std::array<std::int64_t, 3>& extents) {
  return {fmt::format("m={}", extents[0]), fmt::format("n={}", extents[1]), fmt::format("p={}", extents[2])};
}

Options maps(const std::string& formula, const Lowering& at) {
  Options options;
  for (const Layout layout : all_layouts) {
    if (suits(layout, at.output().shape, at.net.block) &&
        (layout != Layout::blocked || !(at.output().quantisation || at.input(0).quantisation))) {
      options.push_back(map_in(layout, formula, at));
    }
  }
  return options;
}

} // namespace

Options options_of(const graph::Map& map, const Lowering& at) {
  return maps(stored_value(map.formula, at), at);
}

// As ONNX has it, a tie goes to the even level before the zero point is added.
Options options_of(const graph::Convert& /*convert*/, const Lowering& at) {
  const graph::Value y = at.output();
  return maps(y.quantisation
                  ? offset_text(fmt::format("round(f32($0) / {})", at.real_text(y.quantisation->scales[0])),
                                y.quantisation->zero)
                  : fmt::format("{}($0)", to_string(y.type)),
              at);
}

Options options_of(const graph::Reduce& reduce, const Lowering& at) {
  const graph::Shape shape = at.input(0).shape;
  const Indices indices(shape, 1);
  std::vector<std::string> kept;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (std::ranges::count(reduce.axes, axis) == 0) {
      kept.push_back(indices.name(axis));
    }
  }
  const double share =
      static_cast<double>(graph::elements(at.output().shape)) / static_cast<double>(graph::elements(shape));
  const char* pattern =
      reduce.kind == graph::Reduce::Kind::mean ? "Sum{0} += X{1}; Y{0} = Sum{0} * {2}" : "Y{0} {3} X{1}";
  return {
      at.formula(fmt::format(fmt::runtime(pattern), kept.empty() ? "" : indices.with(Layout::plain, kept),
                             indices.of(Layout::plain), at.real_text(share), to_string(reduce.reduction())),
                 indices.extents(), {{"X", {at.id(0)}}})};
}

Options options_of(const graph::Softmax& softmax, const Lowering& at) {
  const graph::Value x = at.input(0);
  const auto extents = around(x.shape, softmax.axis);
  const Tensors tensors{{"X", {at.id(0)}}};
  if (softmax.zeroes_masked) {
    return {at.formula(
        "Top[m,p] max= X[m,n,p]; Shift[m,p] = select(Top[m,p] == -inf, 0, Top[m,p]); "
        "Power[m,n,p] = exp(X[m,n,p] - Shift[m,p]); Sum[m,p] += Power[m,n,p]; "
        "Share[m,p] = select(Sum[m,p] == 0, 0, 1 / Sum[m,p]); Y[m,n,p] = Power[m,n,p] * Share[m,p]",
        sizes(extents), tensors)};
  }
  if (extents[2] == 1 && softmax.beta == 1 && !x.quantisation) {
    return {at.task({"softmax", sizes(extents)[0], sizes(extents)[1]}, tensors)};
  }
  return {
      at.formula(fmt::format("Top[m,p] max= X[m,n,p]; Power[m,n,p] = exp((X[m,n,p] - Top[m,p]) * {}); "
                             "Sum[m,p] += Power[m,n,p]; Y[m,n,p] = {}",
                             at.real_text(softmax.beta * (x.quantisation ? x.quantisation->scales[0] : 1)),
                             stored_value("Power[m,n,p] / Sum[m,p]", at)),
                 sizes(extents), tensors)};
}

Options options_of(const graph::LayerNorm& norm, const Lowering& at) {
  const graph::Shape shape = at.output().shape;
  const Words words = sizes(around(shape, static_cast<int>(shape.size()) - 1));
  return {
      at.formula(fmt::format("Sum[m] += X[m,n]; Mean[m] = Sum[m] * {0}; "
                             "Square[m] += (X[m,n] - Mean[m]) * (X[m,n] - Mean[m]); "
                             "Share[m] = 1 / sqrt(Square[m] * {0} + {1}); "
                             "Y[m,n] = (X[m,n] - Mean[m]) * Share[m] * Scale[n] + Bias[n]",
                             at.real_text(1 / static_cast<double>(shape.back())), at.real_text(norm.epsilon)),
                 {words[0], words[1]}, {{"X", {at.id(0)}}, {"Scale", {at.id(1)}}, {"Bias", {at.id(2)}}})};
}

Options options_of(const graph::Lrn& lrn, const Lowering& at) {
  const auto extents = around(at.output().shape, 1);
  Words words = sizes(extents);
  words.push_back(fmt::format("k={}", lrn.size));
  words.push_back("X=" + graph::to_string({extents.begin(), extents.end()}));
  return {at.formula(fmt::format("Sum[m,n,p] += X[m,n+k-{0},p] * X[m,n+k-{0},p]; "
                                 "Y[m,n,p] = X[m,n,p] * exp(log(Sum[m,n,p] * {1} + {2}) * {3})",
                                 (lrn.size - 1) / 2, at.real_text(lrn.alpha / static_cast<double>(lrn.size)),
                                 at.real_text(lrn.bias), at.real_text(-lrn.beta)),
                     words, {{"X", {at.id(0)}}})};
}

} // namespace ridgeline::network
