// ONNX's operators that make constants or change a type.
#include "core/network/importers/onnx/onnx_call.h"
#include "core/network/importers/operations/movement.h"

#include <algorithm>
#include <cmath>

namespace ridgeline::importers::models {
namespace {

void give_constant(OnnxCall& call, int value) {
  call.give(value, call.builder[value].type);
}

int tensor_of(Builder& builder, const OnnxAttribute& attribute) {
  if (!attribute.tensor || !attribute.tensor->data) {
    throw Declined{"of a rare type"};
  }
  return builder.add_weights(*attribute.tensor);
}

void read_constant(OnnxCall& call) {
  Builder& builder = call.builder;
  builder.require(call.node.attributes.size() == 1, "it must have one attribute");
  const std::string& name = call.node.attributes.begin()->first;
  const OnnxAttribute& given = call.node.attributes.begin()->second;
  int value = -1;
  if (name.starts_with("value_int")) {
    value = integer_list(builder, given.integers);
  } else if (name.starts_with("value_float")) {
    value = tabulate(builder, {std::ssize(given.reals)}, {}, [&](std::int64_t i) { return given.reals[i]; });
  } else {
    value = tensor_of(builder, given);
  }
  give_constant(call, name == "value_int" || name == "value_float" ? reshape(builder, value, {}) : value);
}

void read_constant_of_shape(OnnxCall& call) {
  Builder& builder = call.builder;
  const OnnxAttribute* given = call.find("value");
  const int value =
      given != nullptr ? reshape(builder, tensor_of(builder, *given), {}) : filled(builder, {}, 0);
  give_constant(call, broadcast(builder, value, integers(builder, call.input(0), "sizes")));
}

void read_range(OnnxCall& call) {
  Builder& builder = call.builder;
  const Number start = scalar(builder, call.input(0), "bounds");
  const Number step = scalar(builder, call.input(2), "steps");
  const Number count = std::ceil((scalar(builder, call.input(1), "bounds") - start) / step);
  builder.require(count <= max_elements, "it would have {} elements", static_cast<double>(count));
  call.give(tabulate(builder, {static_cast<std::int64_t>(std::max<Number>(count, 0))}, {call.operand(0).type},
                     [&](std::int64_t i) { return start + step * i; }));
}

void read_shape(OnnxCall& call) {
  Builder& builder = call.builder;
  const int sizes = integer_list(builder, builder.shape(call.operand(0).value));
  give_constant(call, slice(builder, sizes, {{0, call.integer("start", 0), call.integer("end", INT64_MAX)}}));
}

void read_size(OnnxCall& call) {
  const std::int64_t count = graph::elements(call.builder.shape(call.operand(0).value));
  give_constant(call, filled(call.builder, {}, count, Type::i64));
}

void cast(OnnxCall& call, Type type) {
  const int x = call.input(0);
  const bool rounds = is_half(type) && call.operand(0).type != type;
  call.give(rounds ? map(call.builder, fmt::format("f32({}($0))", to_string(type)), {x}, Encoding{})
                   : convert(call.builder, x, {held_type(type)}),
            type);
}

void read_cast(OnnxCall& call) {
  const std::optional<Type> type = onnx_element(call.integer("to"));
  if (!type) {
    throw Declined{"to a rare type"};
  }
  cast(call, *type);
}

// The scale or zero point at `position`, shaped to broadcast against the first input.
int quantisation_input(const OnnxCall& call, std::size_t position) {
  Builder& builder = call.builder;
  if (call.integer("block_size", 0) != 0) {
    throw Declined{"in blocks"};
  }
  const int value =
      call.has_input(position) || position == 1 ? call.input(position) : filled(builder, {}, 0, Type::i32);
  const std::int64_t count = graph::elements(builder.shape(value));
  Shape shape;
  if (count != 1) {
    const int rank = builder.rank(call.operand(0).value);
    shape.assign(rank - builder.axis(call.integer("axis", 1), rank), 1);
    shape[0] = count;
  }
  return reshape(builder, value, shape);
}

// Empty unless there is one constant scale, and a byte's worth of levels.
std::optional<Encoding> encoding_of(const Builder& builder, int scale, int zero, Type type) {
  if (!are_constant(builder, {scale, zero}) || builder.rank(scale) + builder.rank(zero) != 0 ||
      size_of(type) != 1) {
    return std::nullopt;
  }
  const auto step = static_cast<float>(number_at(builder[scale], 0));
  const Number level = number_at(builder[zero], 0);
  builder.require(std::isnormal(step) && step > 0 && holds(type, level),
                  "its scale of {} or its zero point is out of range", step);
  return Encoding{type, graph::Quantisation{{step}, static_cast<int>(level)}};
}

void read_quantize(OnnxCall& call) {
  Builder& builder = call.builder;
  const std::int64_t asked = call.integer("output_dtype", 0);
  const std::optional<Type> type = call.has_input(2) ? call.operand(2).type
                                   : asked == 0      ? Type::u8
                                                     : onnx_element(asked);
  if (!type || is_real(*type)) {
    throw Declined{"to a rare type"};
  }
  const std::vector<int> inputs{call.input(0), quantisation_input(call, 1), quantisation_input(call, 2)};
  const std::optional<Encoding> encoding = encoding_of(builder, inputs[1], inputs[2], *type);
  if (encoding && !builder.is_constant(inputs[0])) {
    return call.give(convert(builder, as_f32(builder, inputs[0]), *encoding), type);
  }
  const int quotient = map(builder, "$0 / $1", {inputs[0], inputs[1]}, Encoding{});
  const std::string level =
      fmt::format("min(max(round($0) + $1, {}), {})", lowest_of(*type), highest_of(*type));
  call.give(map(builder, level, {quotient, inputs[2]}, Encoding{*type}), type);
}

void read_dequantize(OnnxCall& call) {
  Builder& builder = call.builder;
  const auto [x, type] = call.operand(0);
  const int scale = quantisation_input(call, 1);
  const int zero = quantisation_input(call, 2);
  call.give(builder[x].quantisation && encoding_of(builder, scale, zero, type) == builder.encoding(x)
                ? as_f32(builder, x)
                : map(builder, "($0 - $1) * $2", {call.input(0), zero, scale}, Encoding{}),
            call.operand(1).type);
}

} // namespace

OnnxOperators onnx_type_operators() {
  return {
      {"Cast", read_cast},
      {"CastLike", [](OnnxCall& call) { cast(call, call.operand(1).type); }},
      {"Constant", read_constant},
      {"ConstantOfShape", read_constant_of_shape},
      {"DequantizeLinear", read_dequantize},
      {"QuantizeLinear", read_quantize},
      {"Range", read_range},
      {"Shape", read_shape},
      {"Size", read_size},
  };
}

} // namespace ridgeline::importers::models
