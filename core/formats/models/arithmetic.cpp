#include "core/formats/models/arithmetic.h"

#include "core/formats/models/layers.h"
#include "core/formats/models/movement.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

namespace ridgeline::formats::models {
namespace {

constexpr float largest_literal = 1e30F;

// The least and the greatest that a whole type holds.
std::pair<Number, Number> range_of(Element type) {
  const Number end = std::ldexp(1.0L, 8 * size_of(type) - (is_signed(type) ? 1 : 0));
  return {is_signed(type) ? -end : 0, end - 1};
}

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
  const auto number = static_cast<float>(number_at(builder[as_f32(builder, value)], 0));
  if (!(std::abs(number) < largest_literal)) {
    return std::nullopt;
  }
  std::string text = fmt::format("{}", std::abs(number));
  if (text.find('.') == std::string::npos) {
    text.insert(std::min(text.find('e'), text.size()), ".0");
  }
  return number < 0 ? "(-" + text + ")" : text;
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
  builder.require(builder[value].type == Element::i64 || builder[value].type == Element::i32,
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
  const auto [least, greatest] = range_of(encoding.type);
  for (std::int64_t i = 0; i * size < std::ssize(data); ++i) {
    Number number = element(i);
    if (!is_real(encoding.type)) {
      number = std::isnan(number) ? 0 : std::clamp(std::trunc(number), least, greatest);
    }
    std::memcpy(data.data() + i * size, bytes_of(encoding.type, number).data(), size);
  }
  return builder.add_constant(shape, encoding, std::move(data));
}

int filled(Builder& builder, const Shape& shape, Number number, Element type) {
  return broadcast(builder, tabulate(builder, {}, {type}, [&](std::int64_t) { return number; }), shape);
}

int integer_list(Builder& builder, const Integers& list) {
  return tabulate(builder, {std::ssize(list)}, {Element::i64}, [&](std::int64_t i) { return list[i]; });
}

int fold(Builder& builder, const std::vector<int>& constants, Element type, const Function& function) {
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

int map(Builder& builder, std::string_view formula, const std::vector<int>& inputs,
        const Encoding& encoding) {
  const Shape shape = shape_of_all(builder, inputs);
  const bool has_variable = !are_constant(builder, inputs);
  std::vector<int> operands;
  std::vector<std::string> spellings;
  for (const int input : inputs) {
    if (const auto literal = has_variable ? as_literal(builder, input) : std::nullopt) {
      spellings.push_back(*literal);
      continue;
    }
    if (encoding.quantisation && (builder[input].type != encoding.type || !builder[input].quantisation ||
                                  builder[input].quantisation->scales.size() != 1)) {
      throw Declined{"with inputs of mixed types"};
    }
    spellings.push_back(fmt::format("${}", operands.size()));
    operands.push_back(encoding.quantisation ? input : as_f32(builder, input));
  }
  std::string text;
  for (std::size_t i = 0; i < formula.size(); ++i) {
    text += formula[i] == '$' ? spellings.at(formula[++i] - '0') : std::string(1, formula[i]);
  }
  // A literal may have had the most axes.
  const Shape own = shape_of_all(builder, operands);
  return reshape(builder, builder.add_node(graph::Map{text}, operands, own, encoding), shape);
}

int compute(Builder& builder, std::string_view formula, const std::vector<int>& inputs, Element type,
            const Function& function) {
  return are_constant(builder, inputs) ? fold(builder, inputs, type, function)
                                       : map(builder, formula, inputs);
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
  Number count = 1;
  for (const int axis : axes) {
    builder.require_batch_apart(x, axis);
    count *= std::exchange(shape[axis], 1);
  }
  if (count == 1) {
    return x;
  }
  if (builder.is_constant(x)) {
    return fold_along(builder, x, axes, kind == Kind::max ? -HUGE_VALL : 0, [&](Number so_far, Number next) {
      return kind == Kind::max ? std::max(so_far, next) : so_far + (kind == Kind::mean ? next / count : next);
    });
  }
  if (kind != Kind::sum && builder.rank(x) == 4 && axes == std::vector{2, 3}) {
    const graph::Window window{.size = {builder.shape(x)[2], builder.shape(x)[3]}};
    return pool(builder, x, {.window = window, .is_max = kind == Kind::max});
  }
  return builder.add_node(graph::Reduce{kind, axes}, {as_f32(builder, x)}, shape);
}

int fold_along(Builder& builder, int constant, const std::vector<int>& axes, Number start,
               const std::function<Number(Number, Number)>& combine) {
  Integers order;
  Shape shape = builder.shape(constant);
  std::int64_t count = 1;
  for (int axis = 0; axis < builder.rank(constant); ++axis) {
    if (std::ranges::count(axes, axis) == 0) {
      order.push_back(axis);
    }
  }
  for (const int axis : axes) {
    order.push_back(axis);
    count *= std::exchange(shape[axis], 1);
  }
  const graph::Value& rows = builder[transpose(builder, constant, order)];
  return tabulate(builder, shape, {rows.type}, [&](std::int64_t row) {
    Number result = start;
    for (std::int64_t i = 0; i < count; ++i) {
      result = combine(result, number_at(rows, row * count + i));
    }
    return result;
  });
}

} // namespace ridgeline::formats::models
