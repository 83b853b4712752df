#include "core/network/lower/lowering.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/task/task.h"

#include <fmt/core.h>

namespace ridgeline::network {

std::vector<Layout> Lowering::layouts() const {
  std::vector<Layout> fit;
  for (const Layout layout : all_layouts) {
    // The products of bytes pack their own blocks.
    if (suits(layout, output().shape, net.block) && suits(layout, input(0).shape, net.block) &&
        (layout != Layout::blocked || !output().quantisation)) {
      fit.push_back(layout);
    }
  }
  return fit;
}

Use Lowering::constant(Type type, const std::vector<double>& elements) const {
  std::string bytes;
  for (const double element : elements) {
    bytes += bytes_of(type, element);
  }
  net.graph.values.push_back({.name = layer.node.name,
                              .shape = {std::ssize(elements)},
                              .type = type,
                              .data = std::make_shared<const std::string>(std::move(bytes))});
  return {static_cast<int>(net.graph.values.size()) - 1};
}

Option Lowering::task(const Words& words, const Tensors& tensors, Layout layout) const {
  return make_task(net.graph, std::nullopt, words, tensors, {layer.node.output, layout});
}

Option Lowering::formula(const std::string& expression, const Words& words, const Tensors& tensors,
                         Layout layout) const {
  Option option = make_task(net.graph, expression, words, tensors, {layer.node.output, layout});
  option.title =
      fmt::format("{} {} {}", layer.node.op, join(split(graph::to_string(output().shape), 'x'), "×"),
                  to_string(output().type));
  return option;
}

Option make_task(const graph::Graph& graph, const std::optional<std::string>& expression, Words words,
                 const Tensors& tensors, const Use& output) {
  Words constants;
  for (const auto& [name, use] : tensors) {
    // A table that indices pick from is read where it lies, since a kernel keeps a copy of each constant.
    if (graph.values[use.value].data && use.layout == Layout::plain && name != "Table") {
      constants.push_back(name);
    }
    if (const Type type = graph.values[use.value].type;
        expression && type != graph.values[output.value].type) {
      const auto shape = std::ranges::find_if(
          words, [&, &own = name](const std::string& word) { return word.starts_with(own + "="); });
      shape == words.end() ? words.push_back(name + "=" + to_string(type))
                           : void(shape->insert(name.size() + 1, to_string(type) + std::string(":")));
    }
  }
  words.push_back(fmt::format("dtype={}", to_string(graph.values[output.value].type)));
  // A kernel with nothing but constants would have no step to run.
  if (!constants.empty() && constants.size() < tensors.size()) {
    words.push_back("const=" + join(constants, ","));
  }
  const Task task = parse_task(words, expression);
  Option option{.task = task.text, .title = task.title, .flops = task.program().flops(), .output = output};
  for (const int position : task.program().arguments()) {
    const tensor::Tensor& tensor = task.program().tensors[position];
    const Use use = tensor.role == tensor::Role::input ? tensors.at(tensor.name) : output;
    if (tensor.type != graph.values[use.value].type) {
      throw InputError(fmt::format("with '{}' in {}, where {} is called for", graph.values[use.value].name,
                                   to_string(graph.values[use.value].type), to_string(tensor.type)));
    }
    if (tensor.bytes() != graph.values[use.value].bytes()) {
      throw InputError(fmt::format("with {} bytes in '{}', where its shapes call for {}",
                                   graph.values[use.value].bytes(), graph.values[use.value].name,
                                   tensor.bytes()));
    }
    if (tensor.role == tensor::Role::input) {
      option.inputs.push_back(use);
    }
  }
  return option;
}

std::string Lowering::real_text(double number) const {
  const std::string text =
      output().type == Type::f64 ? fmt::format("{}", number) : fmt::format("{}", static_cast<float>(number));
  return parse_integer(text) ? text + ".0" : text;
}

std::string offset_text(const std::string& text, std::int64_t addend) {
  return addend == 0 ? text : fmt::format("({} {} {})", text, addend < 0 ? '-' : '+', std::abs(addend));
}

std::array<std::int64_t, 3> around(const graph::Shape& shape, int axis) {
  return {graph::elements({shape.begin(), shape.begin() + axis}), shape[axis],
          graph::elements({shape.begin() + axis + 1, shape.end()})};
}

} // namespace ridgeline::network
