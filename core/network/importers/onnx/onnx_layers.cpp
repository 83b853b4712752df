// ONNX's convolutions, pools, products, norms and reductions.
#include "core/base/integer.h"
#include "core/network/importers/onnx/onnx_call.h"
#include "core/network/importers/operations/layers.h"
#include "core/network/importers/operations/movement.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

namespace ridgeline::importers::models {
namespace {

using Kind = graph::Reduce::Kind;

// The first input, with a height of 1 if it has only one spatial axis.
int image_input(const OnnxCall& call) {
  const int x = call.real_input(0);
  const int rank = call.builder.rank(x);
  call.builder.require(rank >= 3, "its input of {} has no spatial axis", described(call.builder.shape(x)));
  if (rank > 4) {
    throw Declined{fmt::format("with {} spatial axes", rank - 2)};
  }
  return rank == 3 ? unsqueeze(call.builder, x, {2}) : x;
}

bool has_one_spatial_axis(const OnnxCall& call) {
  return call.builder.rank(call.operand(0).value) == 3;
}

void give_image(OnnxCall& call, int y) {
  call.give(has_one_spatial_axis(call) ? squeeze(call.builder, y, {2}) : y);
}

graph::Window window_of(const OnnxCall& call, int x, const Integers& usual_size) {
  const std::size_t axes = has_one_spatial_axis(call) ? 1 : 2;
  const auto read = [&](const char* name, const Integers& usual, std::size_t count) {
    const Integers list = call.list(name, usual);
    call.builder.require(list.size() == count, "its attribute '{}' must have {} numbers", name, count);
    return list;
  };
  const auto sides = [&](const char* name, const Integers& usual) {
    const Integers list = read(name, usual, axes);
    return std::array{axes == 1 ? 1 : list.front(), list.back()};
  };
  graph::Window window{sides("kernel_shape", usual_size), sides("strides", Integers(axes, 1)),
                       sides("dilations", Integers(axes, 1))};
  const std::string mode = call.text("auto_pad", "NOTSET");
  if (mode == "SAME_UPPER" || mode == "SAME_LOWER") {
    pad_to_same(call.builder, x, window, mode == "SAME_UPPER");
  } else if (mode != "VALID") {
    const Integers pads = read("pads", Integers(2 * axes, 0), 2 * axes);
    window.pad = {axes == 1 ? 0 : pads[0], pads[axes - 1], axes == 1 ? 0 : pads[2], pads.back()};
  }
  check_window(call.builder, x, window);
  return window;
}

void read_conv(OnnxCall& call) {
  Builder& builder = call.builder;
  const int x = image_input(call);
  int w = call.real_input(1);
  const Shape& weights = builder.shape(w);
  builder.require(builder.rank(w) == builder.rank(call.operand(0).value),
                  "weights of {} do not fit its input of {}", described(weights),
                  described(builder.shape(call.operand(0).value)));
  const graph::Conv how{window_of(call, x, {weights.begin() + 2, weights.end()}), call.integer("group", 1)};
  w = has_one_spatial_axis(call) ? unsqueeze(builder, w, {2}) : w;
  give_image(call, conv(builder, x, w, call.has_input(2) ? std::optional(call.real_input(2)) : std::nullopt,
                        how, builder.encoding(x)));
}

void read_pool(OnnxCall& call, bool is_max) {
  const int x = image_input(call);
  graph::Pool how{window_of(call, x, {}), is_max};
  graph::Window& window = how.window;
  if (!is_max && call.integer("count_include_pad", 0) != 0) {
    how.counted_pad = window.pad;
  }
  for (int axis = 0; axis < 2 && call.integer("ceil_mode", 0) != 0; ++axis) {
    // One more window may hang over the end, if it starts before the padding there.
    const std::int64_t end = window.pad[axis] + call.builder.shape(x)[2 + axis];
    const std::int64_t room = end + window.pad[2 + axis] - window.size[axis];
    const std::int64_t last_start = round_up(room, window.stride[axis]);
    if (room > -window.stride[axis] && last_start < end) {
      window.pad[2 + axis] += last_start - room;
    }
  }
  give_image(call, pool(call.builder, x, how));
}

std::vector<int> axes_from(int first, int end) {
  std::vector<int> axes(std::max(end - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

void read_global_pool(OnnxCall& call, Kind kind) {
  const int x = call.input(0);
  call.give(reduce(call.builder, x, kind, axes_from(2, call.builder.rank(x))));
}

int scaled(Builder& builder, int x, float factor) {
  const Type type = builder[x].type;
  if (is_integer(type) && !holds(type, factor)) {
    throw Declined{fmt::format("of integers with an alpha or beta that {} cannot hold", to_string(type))};
  }
  return factor == 1 ? x : map(builder, "$0 * $1", {x, filled(builder, {}, factor, type)});
}

// Whether `scaled`, a multiple of the constant `x`, has lost nothing to overflow or underflow.
bool keeps_range(const graph::Value& x, const graph::Value& scaled) {
  const Number smallest = x.type == Type::f64 ? DBL_MIN : FLT_MIN;
  for (std::int64_t i = 0, count = graph::elements(x.shape); is_real(x.type) && i < count; ++i) {
    const Number size = std::abs(number_at(scaled, i));
    if (!std::isfinite(size) || (size < smallest && number_at(x, i) != 0)) {
      return false;
    }
  }
  return true;
}

// Whole numbers stay whole.
int factor_input(const OnnxCall& call, std::size_t position) {
  return convert(call.builder, call.input(position), {arithmetic_type(call.operand(position).type)});
}

void read_gemm(OnnxCall& call) {
  Builder& builder = call.builder;
  const int a = call.integer("transA", 0) != 0 ? transpose(builder, factor_input(call, 0), {1, 0})
                                               : factor_input(call, 0);
  int b = factor_input(call, 1);
  float alpha = call.real("alpha", 1);
  if (alpha != 1 && builder.is_constant(b)) {
    if (const int folded = scaled(builder, b, alpha); keeps_range(builder[b], builder[folded])) {
      b = folded;
      alpha = 1;
    }
  }
  builder.require(builder.rank(a) == 2 && builder.rank(b) == 2, "{} and {} must both be matrices",
                  described(builder.shape(a)), described(builder.shape(b)));
  const graph::MatMul how{call.integer("transB", 0) != 0};
  const auto product = [&] {
    return scaled(builder, dense(builder, a, b, {}, how, builder.encoding(a)), alpha);
  };
  if (!call.has_input(2) || call.real("beta", 1) == 0) {
    return call.give(product());
  }
  const int c = with_rank(builder, scaled(builder, factor_input(call, 2), call.real("beta", 1)), 2);
  const std::int64_t columns = builder.shape(b)[how.b_transposed ? 0 : 1];
  if (alpha == 1 && builder.is_constant(c) && builder.shape(c)[0] == 1) {
    return call.give(dense(builder, a, b, reshape(builder, broadcast(builder, c, {1, columns}), {columns}),
                           how, builder.encoding(a)));
  }
  call.give(map(builder, "$0 + $1", {product(), c}));
}

bool is_finite_constant(const graph::Value& value) {
  for (std::int64_t i = 0; value.data && i < graph::elements(value.shape); ++i) {
    if (!std::isfinite(number_at(value, i))) {
      return false;
    }
  }
  return value.data != nullptr;
}

void read_batch_norm(OnnxCall& call) {
  Builder& builder = call.builder;
  if (call.integer("training_mode", 0) != 0 || call.integer("spatial", 1) == 0) {
    throw Declined{"in training mode, or with statistics for each position"};
  }
  const int x = call.input(0);
  builder.require(builder.rank(x) >= 2, "its input of {} has no channels", described(builder.shape(x)));
  Shape column(builder.rank(x) - 1, 1);
  column[0] = builder.shape(x)[1];
  const auto parameter = [&](std::size_t position) {
    const int value = call.input(position);
    builder.require(builder.shape(value) == Shape{column[0]}, "'{}' is {}, but there are {} channels",
                    builder[value].name, described(builder.shape(value)), column[0]);
    return reshape(builder, value, column);
  };
  const int epsilon = filled(builder, {}, call.real("epsilon", 1e-5F));
  const int factor = map(builder, "$0 / sqrt($1 + $2)", {parameter(1), parameter(4), epsilon});
  const int shift = map(builder, "$0 - $1 * $2", {parameter(2), parameter(3), factor});
  // A shift that is not finite may stand for the difference of two infinities.
  call.give(is_finite_constant(builder[shift])
                ? map(builder, "$0 * $1 + $2", {x, factor, shift})
                : map(builder, "($0 - $1) * $2 + $3", {x, parameter(3), factor, parameter(2)}));
}

// With the axes from `axis` on as one.
int with_last_axes_joined(Builder& builder, int x, int axis) {
  const Shape& shape = builder.shape(x);
  Shape joined(shape.begin(), shape.begin() + axis);
  joined.push_back(graph::elements({shape.begin() + axis, shape.end()}));
  return reshape(builder, x, joined);
}

float finite(const OnnxCall& call, const char* name, float usual) {
  const float number = call.real(name, usual);
  call.builder.require(std::isfinite(number), "its attribute '{}' is {}", name, number);
  return number;
}

void read_layer_norm(OnnxCall& call) {
  Builder& builder = call.builder;
  const int x = call.real_input(0);
  const Shape& shape = builder.shape(x);
  const int axis = builder.axis(call.integer("axis", -1), builder.rank(x));

  Shape normalised = shape;
  std::fill_n(normalised.begin(), axis, 1);
  const auto row = [&](int value) {
    if (common_shape(builder, builder.shape(value), normalised) != normalised) {
      throw Declined{"with a scale or bias that differs between rows"};
    }
    return reshape(builder, broadcast(builder, value, normalised), {graph::elements(normalised)});
  };
  const int rows = with_last_axes_joined(builder, x, axis);
  const int scale = row(call.real_input(1));
  const int bias = row(call.has_input(2) ? call.real_input(2) : filled(builder, {}, 0, builder[x].type));
  const graph::LayerNorm how{finite(call, "epsilon", 1e-5F)};
  call.give(reshape(
      builder, builder.add_node(how, {rows, scale, bias}, builder.shape(rows), builder.encoding(x)), shape));
}

void read_lrn(OnnxCall& call) {
  const int x = image_input(call);
  const graph::Lrn how{call.integer("size"), finite(call, "alpha", 1e-4F), finite(call, "beta", 0.75F),
                       finite(call, "bias", 1)};
  call.builder.require(how.size >= 1 && how.size <= max_elements, "a size of {} is out of range", how.size);
  give_image(call, call.builder.add_node(how, {x}, call.builder.shape(x), call.builder.encoding(x)));
}

void read_softmax(OnnxCall& call, bool is_log) {
  Builder& builder = call.builder;
  int x = call.real_input(0);
  const Shape& shape = builder.shape(x);
  const int axis = builder.axis(call.integer("axis", call.opset < 13 ? 1 : -1), builder.rank(x));
  // Before opset 13 it runs over all the axes from `axis` on.
  x = call.opset < 13 ? with_last_axes_joined(builder, x, axis) : x;
  if (!is_log) {
    return call.give(reshape(builder, softmax(builder, x, {axis}, builder.encoding(x)), shape));
  }
  const int lowered = map(builder, "$0 - $1", {x, reduce(builder, x, Kind::max, {axis})});
  const int sum = reduce(builder, map(builder, "exp($0)", {lowered}), Kind::sum, {axis});
  call.give(reshape(builder, map(builder, "$0 - log($1)", {lowered, sum}), shape));
}

using Reduction = std::function<int(Builder&, int, const std::vector<int>&)>;

auto reducing(Reduction reduction) {
  return [reduction = std::move(reduction)](OnnxCall& call) {
    Builder& builder = call.builder;
    const int x = call.input(0);
    std::vector<int> axes = axes_of(builder, x, call.list_or_input("axes", 1));
    if (axes.empty() && call.integer("noop_with_empty_axes", 0) == 0) {
      axes = axes_from(0, builder.rank(x));
    }
    const int y = reduction(builder, x, axes);
    const bool keeps_axes = call.integer("keepdims", 1) != 0 || axes.empty();
    call.give(keeps_axes ? y : squeeze(builder, y, {axes.begin(), axes.end()}));
  };
}

auto reducing(Kind kind) {
  return reducing([kind](Builder& builder, int x, const std::vector<int>& axes) {
    return reduce(builder, x, kind, axes);
  });
}

void read_mean(OnnxCall& call) {
  if (!is_real(call.operand(0).type)) {
    throw Declined{"of integers"};
  }
  reducing(Kind::mean)(call);
}

int length_along(Builder& builder, int x, const std::vector<int>& axes) {
  const Type type = builder[x].type;
  if (is_real(type)) {
    return map(builder, "sqrt($0)", {reduce(builder, map(builder, "$0 * $0", {x}), Kind::sum, axes)});
  }
  if (arithmetic_type(type) == Type::i64) {
    throw Declined{fmt::format("of {}, whose squares may not fit in 64 bits", to_string(type))};
  }
  const Encoding wide{Type::i64};
  const int sum = reduce(builder, map(builder, "i64($0) * $0", {x}, wide), Kind::sum, axes);
  // The nearest whole number to the root is its whole part, or one more.
  const int root = map(builder, "round(sqrt(f64($0)))", {sum}, wide);
  return map(builder, "$0 - ($0 * $0 > $1)", {root, sum}, Encoding{type});
}

} // namespace

OnnxOperators onnx_layer_operators() {
  return {
      {"Attention", read_attention},
      {"AveragePool", [](OnnxCall& call) { read_pool(call, false); }},
      {"BatchNormalization", read_batch_norm},
      {"Conv", read_conv},
      {"Gemm", read_gemm},
      {"GlobalAveragePool", [](OnnxCall& call) { read_global_pool(call, Kind::mean); }},
      {"GlobalMaxPool", [](OnnxCall& call) { read_global_pool(call, Kind::max); }},
      {"LRN", read_lrn},
      {"LayerNormalization", read_layer_norm},
      {"LogSoftmax", [](OnnxCall& call) { read_softmax(call, true); }},
      {"MatMul",
       [](OnnxCall& call) { call.give(matmul(call.builder, factor_input(call, 0), factor_input(call, 1))); }},
      {"MaxPool", [](OnnxCall& call) { read_pool(call, true); }},
      {"ReduceL2", reducing(length_along)},
      {"ReduceMax", reducing(Kind::max)},
      {"ReduceMean", read_mean},
      {"ReduceMin", reducing(Kind::min)},
      {"ReduceProd", reducing(Kind::product)},
      {"ReduceSum", reducing(Kind::sum)},
      {"Softmax", [](OnnxCall& call) { read_softmax(call, false); }},
  };
}

} // namespace ridgeline::importers::models
