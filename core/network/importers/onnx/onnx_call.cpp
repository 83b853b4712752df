#include "core/network/importers/onnx/onnx_call.h"

namespace ridgeline::importers::models {

OnnxCall::OnnxCall(Builder& graph, const OnnxNode& called, std::int64_t version,
                   std::vector<Operand> operands)
    : builder(graph), node(called), opset(version), operands_(std::move(operands)) {}

bool OnnxCall::has_input(std::size_t position) const {
  return position < operands_.size() && operands_[position].value >= 0;
}

const Operand& OnnxCall::operand(std::size_t position) const {
  builder.require(has_input(position), "it lacks input number {}", position + 1);
  return operands_[position];
}

int OnnxCall::input(std::size_t position) const {
  return stored_numbers(builder, operand(position).value);
}

std::vector<int> OnnxCall::inputs() const {
  std::vector<int> values{input(0)};
  while (values.size() < operands_.size()) {
    values.push_back(input(values.size()));
  }
  return values;
}

const OnnxAttribute* OnnxCall::find(std::string_view name) const {
  const auto found = node.attributes.find(name);
  return found == node.attributes.end() ? nullptr : &found->second;
}

std::int64_t OnnxCall::integer(std::string_view name, std::optional<std::int64_t> usual) const {
  const Integers given = list(name, usual ? Integers{*usual} : Integers{});
  builder.require(given.size() == 1, "it needs a whole number as its attribute '{}'", name);
  return given.front();
}

float OnnxCall::real(std::string_view name, float usual) const {
  const OnnxAttribute* attribute = find(name);
  builder.require(attribute == nullptr || attribute->reals.size() == 1,
                  "it needs a real number as its attribute '{}'", name);
  return attribute == nullptr ? usual : attribute->reals.front();
}

std::string OnnxCall::text(std::string_view name, std::string usual) const {
  const OnnxAttribute* attribute = find(name);
  return attribute == nullptr ? std::move(usual) : attribute->text;
}

Integers OnnxCall::list(std::string_view name, Integers usual) const {
  const OnnxAttribute* attribute = find(name);
  return attribute == nullptr ? std::move(usual) : attribute->integers;
}

Integers OnnxCall::list_or_input(std::string_view name, std::size_t position, Integers usual) const {
  return has_input(position) ? integers(builder, input(position), name) : list(name, std::move(usual));
}

void OnnxCall::give(int value, std::optional<Type> type) {
  const Type own = type ? *type : operand(0).type;
  const bool fits = builder[value].quantisation || builder[value].type == own;
  results.push_back({fits ? value : convert(builder, value, {held_type(own)}), own});
}

int stored_numbers(Builder& builder, int value) {
  const graph::Value& stored = builder[value];
  return !stored.quantisation ? value
         : stored.data        ? builder.add_constant(stored.shape, {stored.type}, stored.data)
                              : builder.add_node(graph::Reshape{}, {value}, stored.shape, {stored.type});
}

} // namespace ridgeline::importers::models
