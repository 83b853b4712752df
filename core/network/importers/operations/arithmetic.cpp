#include "core/network/importers/operations/arithmetic.h"

#include "core/network/graph/fuse.h"
#include "core/network/importers/operations/folding.h"
#include "core/network/importers/operations/layers.h"
#include "core/network/importers/operations/movement.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

namespace ridgeline::importers::models {
namespace {

constexpr float largest_literal = 1e30F;

// Where the element at `position` in `shape` lies in a tensor of shape `source` that is broadcast to it.
std::int64_t source_position(std::int64_t position, const Shape& shape, const Shape& source) {
  std::int64_t result = 0;
  std::int64_t stride = 1;
  auto size = shape.rbegin();
  for (auto own = source.rbegin(); own != source.rend(); ++own, ++size) {
    result += *own == 1 ? 0 : position % *size * stride;
    position /= *size;
    stride *= *own;
  }
  return result;
}

Shape shape_of_all(const Builder& builder, const std::vector<int>& values) {
  Shape shape;
  for (const int value : values) {
    shape = common_shape(builder, shape, builder.shape(value));
  }
  return shape;
}

void require_constant(const Builder& builder, int value, std::string_view what) {
  if (!builder.is_constant(value)) {
    throw Declined{fmt::format("with {} that are not constant", what)};
  }
}

std::optional<std::string> as_literal(Builder& builder, int value) {
  if (!builder.is_constant(value) || graph::elements(builder.shape(value)) != 1) {
    return std::nullopt;
  }
  const graph::Value& held =
      builder[builder[value].quantisation ? as_f32(builder, value) : as_held(builder, value)];
  const Number number = number_at(held, 0);
  if (held.type != Type::f32) {
    return is_real(held.type)
               ? fmt::format("f64({})", static_cast<double>(number))
               : fmt::format("{}({})", to_string(held.type), static_cast<std::int64_t>(number));
  }
  if (!(std::abs(number) < largest_literal)) {
    return std::nullopt;
  }
  std::string text = fmt::format("{}", std::abs(static_cast<float>(number)));
  if (text.find('.') == std::string::npos) {
    text.insert(std::min(text.find('e'), text.size()), ".0");
  }
  return std::signbit(number) ? "(-" + text + ")" : text;
}

} // namespace

bool are_constant(const Builder& builder, const std::vector<int>& values) {
  return std::ranges::all_of(values, [&](int value) { return builder.is_constant(value); });
}

Number number_at(const graph::Value& constant, std::int64_t position) {
  return load(constant.type, constant.data->data() + position * size_of(constant.type));
}

Integers integers(const Builder& builder, int value, std::string_view what) {
  require_constant(builder, value, what);
  builder.require(builder[value].type == Type::i64 || builder[value].type == Type::i32,
                  "its {} are {}, and must be i32 or i64", what, to_string(builder[value].type));
  Integers list(graph::elements(builder.shape(value)));
  for (std::int64_t i = 0; i < std::ssize(list); ++i) {
    list[i] = static_cast<std::int64_t>(number_at(builder[value], i));
  }
  return list;
}

Number scalar(const Builder& builder, int value, std::string_view what) {
  require_constant(builder, value, what);
  builder.require(graph::elements(builder.shape(value)) == 1, "its {} must be single numbers, not {}", what,
                  described(builder.shape(value)));
  return number_at(builder[value], 0);
}

int tabulate(Builder& builder, const Shape& shape, const Encoding& encoding,
             const std::function<Number(std::int64_t)>& element) {
  std::string data = builder.allocate(shape, encoding.type);
  const int size = size_of(encoding.type);
  const Number minimum = lowest_of(encoding.type);
  const Number greatest = highest_of(encoding.type);
  for (std::int64_t i = 0; i * size < std::ssize(data); ++i) {
    Number number = element(i);
    if (!is_real(encoding.type)) {
      number = std::isnan(number) ? 0 : std::clamp(std::trunc(number), minimum, greatest);
    }
    std::memcpy(data.data() + i * size, bytes_of(encoding.type, number).data(), size);
  }
  return builder.add_constant(shape, encoding, std::move(data));
}

int filled(Builder& builder, const Shape& shape, Number number, Type type) {
  return broadcast(builder, tabulate(builder, {}, {type}, [&](std::int64_t) { return number; }), shape);
}

int integer_list(Builder& builder, const Integers& list) {
  return tabulate(builder, {std::ssize(list)}, {Type::i64}, [&](std::int64_t i) { return list[i]; });
}

int fold(Builder& builder, const std::vector<int>& constants, Type type, const Function& function) {
  const Shape shape = shape_of_all(builder, constants);
  std::vector<Number> numbers(constants.size());
  return tabulate(builder, shape, {type}, [&](std::int64_t position) {
    for (std::size_t i = 0; i < constants.size(); ++i) {
      const graph::Value& value = builder[constants[i]];
      numbers[i] =
          number_at(value, value.shape == shape ? position : source_position(position, shape, value.shape));
    }
    return function(numbers);
  });
}

int convert(Builder& builder, int x, const Encoding& encoding, int scales_axis) {
  const graph::Value& source = builder[x];
  if (builder.encoding(x) == encoding) {
    return x;
  }
  // Formulas have no u64. An i64 with the same bits wraps to the same value in any whole type.
  if (source.data && source.type == Type::u64 && !encoding.quantisation) {
    return is_real(encoding.type)
               ? tabulate(builder, source.shape, encoding,
                          [&](std::int64_t i) { return number_at(source, i); })
               : convert(builder, builder.add_constant(source.shape, {Type::i64}, source.data), encoding);
  }
  if (!source.quantisation && !encoding.quantisation) {
    return map(builder, "$0", {x}, encoding);
  }
  if (!source.data) {
    return builder.add_node(graph::Convert{}, {x}, source.shape, encoding);
  }
  const graph::Quantisation plain{{1.0F}};
  const graph::Quantisation from = source.quantisation.value_or(plain);
  const graph::Quantisation to = encoding.quantisation.value_or(plain);
  const std::int64_t run = from.scales.size() > 1
                               ? graph::elements({source.shape.begin() + scales_axis + 1, source.shape.end()})
                               : 1;
  return tabulate(builder, source.shape, encoding, [&](std::int64_t i) {
    const Number real = (number_at(source, i) - from.zero) * from.scales[i / run % from.scales.size()];
    return is_real(encoding.type) ? real : std::round(real / to.scales.front()) + to.zero;
  });
}

int as_f32(Builder& builder, int x) {
  return convert(builder, x, {});
}

int as_held(Builder& builder, int x) {
  return builder[x].quantisation ? x : convert(builder, x, {held_type(builder[x].type)});
}

int as_real(Builder& builder, int x) {
  return convert(builder, x, {real_type(builder[x].type)});
}

int map(Builder& builder, std::string_view formula, const std::vector<int>& inputs,
        std::optional<Encoding> asked) {
  const Encoding encoding = asked.value_or(
      Encoding{builder[inputs[0]].quantisation ? Type::f32 : held_type(builder[inputs[0]].type)});
  const Shape shape = shape_of_all(builder, inputs);
  const bool has_variable = !are_constant(builder, inputs);
  std::vector<int> operands;
  std::vector<std::string> spellings;
  for (const int input : inputs) {
    if (builder[input].type == Type::u64 || encoding.type == Type::u64) {
      throw Declined{"in u64"};
    }
    if (const auto literal = has_variable ? as_literal(builder, input) : std::nullopt) {
      spellings.push_back(*literal);
      continue;
    }
    if (encoding.quantisation && (builder[input].type != encoding.type || !builder[input].quantisation ||
                                  builder[input].quantisation->scales.size() != 1)) {
      throw Declined{"with inputs of mixed types"};
    }
    spellings.push_back(fmt::format("${}", operands.size()));
    operands.push_back(builder[input].quantisation && !encoding.quantisation ? as_f32(builder, input)
                                                                             : input);
  }
  std::string text = graph::with_inputs(std::string(formula), spellings);
  const bool is_usual = encoding.type == Type::f32 || encoding.type == Type::f64;
  const auto is_other = [&](int operand) { return builder[operand].type != encoding.type; };

  if (!encoding.quantisation && (!is_usual || std::ranges::any_of(operands, is_other))) {
    text = fmt::format("{}({})", to_string(encoding.type), text);
  }
  if (!has_variable && !encoding.quantisation) {
    return folded_map(builder, text, operands, shape, encoding.type);
  }
  // A literal may have had the most axes.
  const Shape own = shape_of_all(builder, operands);
  return reshape(builder, builder.add_node(graph::Map{text}, operands, own, encoding), shape);
}

std::vector<int> axes_of(const Builder& builder, int x, const Integers& axes) {
  std::vector<int> result;
  for (const std::int64_t axis : axes) {
    result.push_back(builder.axis(axis, builder.rank(x)));
  }
  std::ranges::sort(result);
  result.erase(std::unique(result.begin(), result.end()), result.end());
  return result;
}

int reduce(Builder& builder, int x, graph::Reduce::Kind kind, const std::vector<int>& axes) {
  using Kind = graph::Reduce::Kind;
  Shape shape = builder.shape(x);
  bool is_single = true;
  for (const int axis : axes) {
    is_single = std::exchange(shape[axis], 1) == 1 && is_single;
  }
  if (is_single) {
    return x;
  }
  x = as_held(builder, x);
  const Type type = builder[x].quantisation ? Type::f32 : builder[x].type;
  if (!builder.is_constant(x) && is_real(type) && (kind == Kind::mean || kind == Kind::max) &&
      builder.rank(x) == 4 && axes == std::vector{2, 3}) {
    const graph::Window window{.size = {builder.shape(x)[2], builder.shape(x)[3]}};
    return pool(builder, x, {.window = window, .is_max = kind == Kind::max});
  }
  const Encoding wide{arithmetic_type(type)};
  x = convert(builder, x, wide);
  const graph::Reduce how{kind, axes};
  return convert(builder,
                 builder.is_constant(x) ? folded_reduction(builder, x, how, shape)
                                        : builder.add_node(how, {x}, shape, wide),
                 {type});
}

} // namespace ridgeline::importers::models
