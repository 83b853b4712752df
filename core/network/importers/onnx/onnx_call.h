// One ONNX node as the function for its operator sees it, and the tables of those functions.
#pragma once

#include "core/network/importers/onnx/onnx_file.h"
#include "core/network/importers/operations/arithmetic.h"

namespace ridgeline::importers::models {

// A value, with the type that it has in the file. Unless it is constant or quantised, it has that type's
// held_type.
struct Operand {
  int value = -1;
  Type type = Type::f32;
};

class OnnxCall {
public:
  // An input that is left out has the value -1.
  OnnxCall(Builder& graph, const OnnxNode& called, std::int64_t version, std::vector<Operand> operands);

  [[nodiscard]] bool has_input(std::size_t position) const;
  // These fail if the input is missing. `input` gives a quantised one as its stored numbers.
  [[nodiscard]] const Operand& operand(std::size_t position) const;
  [[nodiscard]] int input(std::size_t position) const;
  [[nodiscard]] int real_input(std::size_t position) const { return as_real(builder, input(position)); }
  [[nodiscard]] std::vector<int> inputs() const;

  // Attributes.
  [[nodiscard]] const OnnxAttribute* find(std::string_view name) const;
  [[nodiscard]] std::int64_t integer(std::string_view name, std::optional<std::int64_t> usual = {}) const;
  [[nodiscard]] float real(std::string_view name, float usual) const;
  [[nodiscard]] std::string text(std::string_view name, std::string usual) const;
  [[nodiscard]] Integers list(std::string_view name, Integers usual = {}) const;
  // What is an attribute in older opsets, and a constant input in newer ones.
  [[nodiscard]] Integers list_or_input(std::string_view name, std::size_t position,
                                       Integers usual = {}) const;

  // Sets the next output. Its type is the first input's, unless one is given.
  void give(int value, std::optional<Type> type = {});

  Builder& builder;
  const OnnxNode& node;
  const std::int64_t opset;
  std::vector<Operand> results;

private:
  std::vector<Operand> operands_;
};

// The stored numbers of a quantised value. Any other value is given back.
int stored_numbers(Builder& builder, int value);

void read_attention(OnnxCall& call);

using OnnxOperators = std::map<std::string, std::function<void(OnnxCall&)>>;

[[nodiscard]] OnnxOperators onnx_elementwise_operators();
[[nodiscard]] OnnxOperators onnx_layer_operators();
[[nodiscard]] OnnxOperators onnx_movement_operators();
[[nodiscard]] OnnxOperators onnx_type_operators();

} // namespace ridgeline::importers::models
