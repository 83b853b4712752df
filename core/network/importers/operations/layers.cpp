#include "core/network/importers/operations/layers.h"

#include "core/base/integer.h"
#include "core/network/importers/operations/movement.h"

#include <algorithm>

namespace ridgeline::importers::models {
namespace {

std::int64_t reach(const graph::Window& window, int axis) {
  return (window.size[axis] - 1) * window.dilation[axis] + 1;
}

Shape windowed(const Builder& builder, int x, const graph::Window& window) {
  check_window(builder, x, window);
  Shape shape = builder.shape(x);
  for (int axis = 0; axis < 2; ++axis) {
    const std::int64_t room = shape[2 + axis] + window.pad[axis] + window.pad[2 + axis] - reach(window, axis);
    builder.require(room >= 0, "its window of {}x{} is larger than its input of {}", reach(window, 0),
                    reach(window, 1), described(builder.shape(x)));
    shape[2 + axis] = room / window.stride[axis] + 1;
  }
  return shape;
}

std::vector<int> operands(const Builder& builder, int x, int w, std::optional<int> bias,
                          std::int64_t outputs) {
  if (!bias) {
    return {x, w};
  }
  builder.require(builder.shape(*bias) == Shape{outputs}, "a bias of {} does not fit {} outputs",
                  described(builder.shape(*bias)), outputs);
  return {x, w, *bias};
}

} // namespace

void check_window(const Builder& builder, int x, const graph::Window& window) {
  builder.require(builder.rank(x) == 4, "its input of {} is not an image", described(builder.shape(x)));
  const auto check = [&](const auto& numbers, std::int64_t minimum, const char* what) {
    for (const std::int64_t number : numbers) {
      builder.require(number >= minimum && number <= max_elements, "a {} of {} is out of range", what,
                      number);
    }
  };
  check(window.size, 1, "window size");
  check(window.stride, 1, "stride");
  check(window.dilation, 1, "dilation");
  check(window.pad, 0, "padding");
}

void pad_to_same(const Builder& builder, int x, graph::Window& window, bool extra_at_end) {
  check_window(builder, x, window);
  for (int axis = 0; axis < 2; ++axis) {
    const std::int64_t size = builder.shape(x)[2 + axis];
    const std::int64_t last_start = round_up(size, window.stride[axis]) - window.stride[axis];
    const std::int64_t total = std::max<std::int64_t>(last_start + reach(window, axis) - size, 0);
    window.pad[axis] = extra_at_end ? total / 2 : total - total / 2;
    window.pad[2 + axis] = total - window.pad[axis];
  }
}

int conv(Builder& builder, int x, int w, std::optional<int> bias, const graph::Conv& how,
         const Encoding& encoding) {
  Shape shape = windowed(builder, x, how.window);
  const Shape& weights = builder.shape(w);
  builder.require(how.groups >= 1 && weights.size() == 4 && shape[1] % how.groups == 0 &&
                      weights[0] % how.groups == 0 && weights[1] == shape[1] / how.groups &&
                      weights[2] == how.window.size[0] && weights[3] == how.window.size[1],
                  "weights of {}{} do not fit its input of {}", described(weights),
                  how.groups == 1 ? "" : fmt::format(" in {} groups", how.groups),
                  described(builder.shape(x)));
  shape[1] = weights[0];
  return builder.add_node(how, operands(builder, x, w, bias, weights[0]), shape, encoding);
}

int pool(Builder& builder, int x, const graph::Pool& how) {
  const Shape shape = windowed(builder, x, how.window);
  for (int side = 0; side < 4; ++side) {
    if (how.window.dilation[side % 2] != 1) {
      throw Declined{"with dilation"};
    }
    if (how.window.pad[side] >= how.window.size[side % 2]) {
      throw Declined{"with padding as wide as its window"};
    }
  }
  return builder.add_node(how, {x}, shape, builder.encoding(x));
}

int dense(Builder& builder, int a, int b, std::optional<int> bias, graph::MatMul how,
          const Encoding& encoding) {
  Shape shape = builder.shape(a);
  const Shape& weights = builder.shape(b);
  builder.require(shape.size() >= 2 && weights.size() == 2 &&
                      shape.back() == weights[how.b_transposed ? 1 : 0],
                  "{} cannot be multiplied by {}{}", described(shape), described(weights),
                  how.b_transposed ? ", transposed" : "");
  shape.back() = weights[how.b_transposed ? 0 : 1];
  return builder.add_node(how, operands(builder, a, b, bias, shape.back()), shape, encoding);
}

int matmul(Builder& builder, int a, int b) {
  builder.require(builder.rank(a) > 0 && builder.rank(b) > 0, "it cannot multiply by a scalar");
  if (builder.rank(b) == 1) {
    return squeeze(builder, matmul(builder, a, unsqueeze(builder, b, {1})), {-1});
  }
  if (builder.rank(a) == 1) {
    return squeeze(builder, matmul(builder, unsqueeze(builder, a, {0}), b), {-2});
  }
  const Shape& left = builder.shape(a);
  const Shape& right = builder.shape(b);
  const std::int64_t m = left.end()[-2];
  const std::int64_t k = left.back();
  const std::int64_t n = right.back();
  builder.require(right.end()[-2] == k, "{} cannot be multiplied by {}", described(left), described(right));
  const Shape leading =
      common_shape(builder, {left.begin(), left.end() - 2}, {right.begin(), right.end() - 2});
  const auto stack_of = [&](std::int64_t rows, std::int64_t columns) {
    Shape shape = leading;
    shape.insert(shape.end(), {rows, columns});
    return shape;
  };
  a = broadcast(builder, a, stack_of(m, k));
  b = graph::elements(right) == k * n ? reshape(builder, b, {k, n}) : broadcast(builder, b, stack_of(k, n));
  builder.require(builder[a].type == builder[b].type, "its inputs differ in type");
  return builder.add_node(graph::MatMul{}, {a, b}, stack_of(m, n), builder.encoding(a));
}

int softmax(Builder& builder, int x, graph::Softmax how, const Encoding& encoding) {
  how.axis = builder.axis(how.axis, builder.rank(x));

  return builder.add_node(how, {x}, builder.shape(x), encoding);
}

} // namespace ridgeline::importers::models
