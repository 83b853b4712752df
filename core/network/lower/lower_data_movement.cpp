// The layers that only move elements.
#include "core/base/error.h"
#include "core/network/lower/lowering.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::network {
namespace {

Option move(const Lowering& at, Option::Kind kind, Layout layout, std::vector<std::int64_t> numbers = {}) {
  Option option{.kind = kind,
                .title = at.layer.node.op,
                .numbers = std::move(numbers),
                .output = {at.layer.node.output, layout}};
  for (const int input : at.layer.node.inputs) {
    option.inputs.push_back({input, layout});
  }
  return option;
}

// The axes of more than one element, in memory order. `axes` names those of `shape`.
std::vector<int> memory_order(Layout layout, const graph::Shape& shape, const std::vector<int>& axes) {
  std::vector<int> order;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t axis = layout == Layout::last ? std::array{0, 2, 3, 1}[i] : i;
    if (shape[axis] > 1) {
      order.push_back(axes[axis]);
    }
  }
  return order;
}

// The zero point where the slice lies outside its input, and 0 elsewhere. Empty if it is all 0.
std::vector<double> border(const graph::Slice& slice, const Lowering& at, Layout layout) {
  const graph::Value y = at.output();
  const graph::Shape x = at.input(0).shape;
  std::vector<double> elements(y.quantisation ? graph::elements(y.shape) : 0);
  bool has_any = false;
  for (std::int64_t element = 0; element < std::ssize(elements); ++element) {
    std::int64_t rest = element;
    for (std::size_t i = x.size(); i-- > 0;) {
      const std::size_t axis = layout == Layout::last ? std::array{0, 2, 3, 1}[i] : i;
      const std::int64_t index = slice.starts[axis] + slice.steps[axis] * (rest % y.shape[axis]);
      rest /= y.shape[axis];
      elements[element] = index < 0 || index >= x[axis] ? y.quantisation->zero : elements[element];
    }
    has_any = has_any || elements[element] != 0;
  }
  return has_any ? elements : std::vector<double>();
}

} // namespace

Options options_of(const graph::Reshape& /*reshape*/, const Lowering& at) {
  return {move(at, Option::Kind::alias, Layout::plain)};
}

Options options_of(const graph::Transpose& transpose, const Lowering& at) {
  const graph::Shape x = at.input(0).shape;
  const graph::Shape y = at.output().shape;
  std::vector<int> axes = transpose.order;
  std::ranges::sort(axes);
  Options options;
  for (const Layout from : {Layout::plain, Layout::last}) {
    for (const Layout to : {Layout::plain, Layout::last}) {
      if (suits(from, x, 1) && suits(to, y, 1) &&
          memory_order(from, x, axes) == memory_order(to, y, transpose.order)) {
        options.push_back(move(at, Option::Kind::alias, to));
        options.back().inputs[0].layout = from;
      }
    }
  }
  // Where the bytes can be read as they lie, a copy is just a change of layout.
  if (options.empty()) {
    const Indices indices(y, 1);
    std::vector<std::string> names(y.size());
    for (std::size_t axis = 0; axis < y.size(); ++axis) {
      names[transpose.order[axis]] = indices.name(axis);
    }
    options.push_back(
        at.formula(fmt::format("Y{} = X{}", indices.of(Layout::plain), indices.with(Layout::plain, names)),
                   indices.extents(), {{"X", {at.id(0)}}}));
  }
  return options;
}

Options options_of(const graph::Concat& concat, const Lowering& at) {
  Options options;
  for (const Layout layout : at.layouts()) {
    const int axis = layout == Layout::last ? std::array{0, 3, 1, 2}[concat.axis] : concat.axis;
    const std::int64_t rows = around(stored_shape(layout, at.output().shape, at.net.block), axis)[0];
    std::vector<std::int64_t> numbers{rows, std::ssize(at.layer.node.inputs)};
    bool all_suit = true;
    for (std::size_t i = 0; i < at.layer.node.inputs.size(); ++i) {
      numbers.push_back(at.input(i).bytes() / rows);
      all_suit = all_suit && suits(layout, at.input(i).shape, at.net.block);
    }
    if (all_suit) {
      options.push_back(move(at, Option::Kind::concat, layout, numbers));
    }
  }
  return options;
}

Options options_of(const graph::Slice& slice, const Lowering& at) {
  const Indices indices(at.output().shape, 1);
  std::vector<std::string> texts;
  for (std::size_t axis = 0; axis < slice.starts.size(); ++axis) {
    texts.push_back(fmt::format("{}{:+}*{}", slice.starts[axis], slice.steps[axis], indices.name(axis)));
  }
  Options options;
  for (const Layout layout : at.layouts()) {
    if (layout == Layout::blocked) {
      continue;
    }
    Words words = indices.extents();
    words.push_back("X=" + graph::to_string(stored_shape(layout, at.input(0).shape, 1)));
    Tensors tensors{{"X", {at.id(0), layout}}};
    std::string value = "X" + indices.with(layout, texts);
    if (const std::vector<double> zeros = border(slice, at, layout); !zeros.empty()) {
      tensors["Border"] = at.constant(at.output().type, zeros);
      value = fmt::format("({} + Border{}) * 1.0", value, indices.of(layout));
    }
    options.push_back(at.formula(fmt::format("Y{} = {}", indices.of(layout), value), words, tensors, layout));
  }
  return options;
}

Options options_of(const graph::Gather& gather, const Lowering& at) {
  const auto [rows, entries, inner] = around(at.input(0).shape, gather.axis);
  return {at.formula("Y[r,i,c] = Table[r,Index[i],c]",
                     {fmt::format("r={}", rows), fmt::format("i={}", graph::elements(at.input(1).shape)),
                      fmt::format("c={}", inner), "Table=" + graph::to_string({rows, entries, inner})},
                     {{"Table", {at.id(0)}}, {"Index", {at.id(1)}}})};
}

} // namespace ridgeline::network
