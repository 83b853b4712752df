// TFLite's operators that compute.
#include "core/network/importers/operations/layers.h"
#include "core/network/importers/operations/movement.h"
#include "core/network/importers/tflite/tflite_call.h"

#include <algorithm>
#include <cmath>

namespace ridgeline::importers::models {
namespace {

using Kind = graph::Reduce::Kind;

// The first input, which is f32 or else quantised to 8 bits with one scale.
int data_input(const TfliteCall& call, bool as_image) {
  const int x = call.input(0, as_image);
  return call.builder[x].quantisation && size_of(call.builder[x].type) == 1 ? x : as_f32(call.builder, x);
}

int image_input(const TfliteCall& call) {
  call.builder.require(call.rank(0) == 4, "its input of {} is not an image", described(call.shape(0)));
  return data_input(call, true);
}

// `options` are those of a convolution or a pool.
template <typename Options>
graph::Window window_of(const TfliteCall& call, const Options& options, int x,
                        std::array<std::int64_t, 2> size, std::array<std::int64_t, 2> dilation) {
  graph::Window window{size, {options.stride_height(), options.stride_width()}, dilation};
  if (options.padding() == 0) {
    pad_to_same(call.builder, x, window);
  }
  return window;
}

struct Parameters {
  int weights = -1;
  std::optional<int> bias;
};

// Inputs 1 and 2, in f32 if `x` is. `outputs_axis` is the weights' axis of output channels.
Parameters parameters_for(const TfliteCall& call, int x, int outputs_axis) {
  Builder& builder = call.builder;
  const int w = call.weights(1);
  const bool has_bias = call.has_input(2);
  const int bias = has_bias ? call.weights(2) : -1;
  const int scales_axis = call.tensor(1).scales_axis;
  if (!builder[x].quantisation && !call.encoding().quantisation) {
    return {convert(builder, w, {}, scales_axis),
            has_bias ? std::optional(as_f32(builder, bias)) : std::nullopt};
  }
  const std::optional<graph::Quantisation>& scaled = builder[w].quantisation;
  if (!builder[x].quantisation || !scaled || builder[w].type != builder[x].type ||
      call.encoding().type != builder[x].type ||
      (has_bias && (builder[bias].type != Type::i32 || !builder.is_constant(bias)))) {
    throw Declined{"with inputs of mixed types"};
  }
  if (scaled->scales.size() > 1 && scales_axis != outputs_axis) {
    throw Declined{"with weights whose scales are not by output channel"};
  }
  if (!has_bias) {
    return {w};
  }
  // A bias is added to the sum of products, whatever scale the file gives it.
  graph::Quantisation of_sums{scaled->scales};
  for (float& scale : of_sums.scales) {
    scale *= builder[x].quantisation->scales.front();
  }
  return {w, builder.add_constant(builder.shape(bias), {Type::i32, of_sums}, builder[bias].data)};
}

template <typename Options>
void read_conv(TfliteCall& call) {
  constexpr bool is_depthwise = std::is_same_v<Options, tflite::DepthwiseOptions>;
  Builder& builder = call.builder;
  const int x = image_input(call);
  const auto [stored, bias] = parameters_for(call, x, is_depthwise ? 3 : 0);
  const int w = transpose(builder, stored, is_depthwise ? Integers{3, 0, 1, 2} : Integers{0, 3, 1, 2});
  const Shape& weights = builder.shape(w);
  const auto& options = call.options<Options>();
  const graph::Conv how{
      window_of(call, options, x, {weights[2], weights[3]},
                {options.dilation_height(), options.dilation_width()}),
      std::max<std::int64_t>(builder.shape(x)[1] / std::max<std::int64_t>(weights[1], 1), 1)};
  call.give(activated(call, conv(builder, x, w, bias, how, call.encoding()), options.activation()), true);
}

void read_pool(TfliteCall& call, bool is_max) {
  const int x = image_input(call);
  const auto& options = call.options<tflite::PoolOptions>();
  const int y = pool(call.builder, x,
                     {window_of(call, options, x, {options.height(), options.width()}, {1, 1}), is_max});
  call.give(activated(call, y, options.activation()), true);
}

void read_fully_connected(TfliteCall& call) {
  Builder& builder = call.builder;
  const auto& options = call.options<tflite::FullyConnectedOptions>();
  if (options.weights_format() != 0) {
    throw Declined{"with shuffled weights"};
  }
  const int x = data_input(call, false);
  const auto [w, bias] = parameters_for(call, x, 0);
  builder.require(builder.rank(w) == 2, "its weights of {} are not a matrix", described(builder.shape(w)));
  const int rows = reshape_as_asked(builder, x, {-1, builder.shape(w)[1]});
  const int y = activated(call, dense(builder, rows, w, bias, {.b_transposed = true}, call.encoding()),
                          options.activation());
  Shape shape = builder.shape(y);
  if (options.keeps_axes() && builder.rank(x) > 0) {
    shape = builder.shape(x);
    shape.back() = builder.shape(w)[0];
  }
  call.give(reshape(builder, y, shape), false);
}

void read_batch_matmul(TfliteCall& call) {
  const auto& options = call.options<tflite::BatchMatmulOptions>();
  const auto operand = [&](int position, bool is_transposed) {
    const int value = as_f32(call.builder, call.plain(position));
    if (!is_transposed) {
      return value;
    }
    Integers order;
    for (int axis = 0; axis < call.rank(position) - 2; ++axis) {
      order.push_back(axis);
    }
    order.insert(order.end(), {-1, -2});
    return transpose(call.builder, value, order);
  };
  const int a = operand(0, options.transposes_a());
  call.give(matmul(call.builder, a, operand(1, options.transposes_b())), false);
}

void read_softmax(TfliteCall& call) {
  Builder& builder = call.builder;
  const int x = data_input(call, false);
  const float beta = call.options<tflite::SoftmaxOptions>().beta();
  builder.require(std::isfinite(beta), "its beta is {}", beta);
  const bool is_one_type = builder[x].type == call.encoding().type;
  call.give(is_one_type ? softmax(builder, x, {-1, beta}, call.encoding())
                        : softmax(builder, as_f32(builder, x), {-1, beta}),
            false);
}

void read_reduction(TfliteCall& call, Kind kind) {
  Builder& builder = call.builder;
  const std::vector<int> axes = axes_of(builder, call.plain(0), integers(builder, call.plain(1), "axes"));
  const bool is_spatial = call.rank(0) == 4 && axes == std::vector{1, 2};
  int x = call.input(0, is_spatial);
  // A quantised pool keeps its scale, and rounding twice would lose a level.
  const bool is_whole = !builder[x].quantisation && is_integer(builder[x].type);
  if (is_whole && kind == Kind::mean) {
    throw Declined{"of whole numbers"};
  }
  if (!is_whole && (builder.encoding(x) != call.encoding() || builder.is_constant(x))) {
    x = as_f32(builder, x);
  }
  const int y = reduce(builder, x, kind, is_spatial ? std::vector{2, 3} : axes);
  if (call.options<tflite::ReductionOptions>().keeps_axes() || axes.empty()) {
    return call.give(y, is_spatial);
  }
  call.give(squeeze(builder, y, is_spatial ? Integers{2, 3} : Integers(axes.begin(), axes.end())), false);
}

// Gives `formula` of the first `count` inputs and then of `more`.
void give_map(TfliteCall& call, std::string_view formula, std::size_t count, bool has_activation = false,
              const std::vector<int>& more = {}) {
  bool is_image = false;
  int rank = 0;
  for (std::size_t position = 0; position < count; ++position) {
    is_image |= call.prefers_image(position);
    rank = std::max(rank, call.rank(position));
  }
  is_image &= rank == 4;
  std::vector<int> inputs;
  for (std::size_t position = 0; position < count; ++position) {
    inputs.push_back(call.input(position, is_image));
  }
  inputs.insert(inputs.end(), more.begin(), more.end());
  const int y = map(call.builder, formula, inputs, call.encoding());
  call.give(has_activation ? activated(call, y, call.options<tflite::ArithmeticOptions>().activation()) : y,
            is_image);
}

auto mapping(const char* formula, std::size_t count = 1, bool has_activation = false) {
  return [=](TfliteCall& call) { give_map(call, formula, count, has_activation); };
}

void read_div(TfliteCall& call) {
  if (!is_real(call.output().value.type) && !call.encoding().quantisation) {
    throw Declined{"of whole numbers"};
  }
  give_map(call, "$0 / $1", 2, true);
}

void read_conversion(TfliteCall& call) {
  const bool is_image = call.prefers_image(0);
  call.give(convert(call.builder, call.input(0, is_image), call.encoding()), is_image);
}

void read_cast(TfliteCall& call) {
  if (call.output().value.quantisation || call.tensor(0).value.quantisation) {
    throw Declined{"to or from quantised values"};
  }
  if (is_half(call.output().value.type)) {
    return give_map(call, fmt::format("f32({}($0))", to_string(call.output().value.type)), 1);
  }
  read_conversion(call);
}

} // namespace

TfliteOperators tflite_arithmetic_operators() {
  return {
      {"ABS", mapping("abs($0)")},
      {"ADD", mapping("$0 + $1", 2, true)},
      {"AVERAGE_POOL_2D", [](TfliteCall& call) { read_pool(call, false); }},
      {"BATCH_MATMUL", read_batch_matmul},
      {"CAST", read_cast},
      {"CONV_2D", read_conv<tflite::ConvOptions>},
      {"DEPTHWISE_CONV_2D", read_conv<tflite::DepthwiseOptions>},
      {"DEQUANTIZE", read_conversion},
      {"DIV", read_div},
      {"EXP", mapping("exp($0)")},
      {"FULLY_CONNECTED", read_fully_connected},
      {"GELU",
       [](TfliteCall& call) {
         give_map(call, call.options<tflite::GeluOptions>().is_approximate() ? tanh_gelu_formula : "gelu($0)",
                  1);
       }},
      {"HARD_SWISH", mapping(hard_swish_formula)},
      {"LEAKY_RELU",
       [](TfliteCall& call) {
         give_map(call, leaky_relu_formula, 1, false,
                  {filled(call.builder, {}, call.options<tflite::LeakyReluOptions>().alpha())});
       }},
      {"LOGISTIC", mapping("sigmoid($0)")},
      {"MAXIMUM", mapping("max($0, $1)", 2)},
      {"MAX_POOL_2D", [](TfliteCall& call) { read_pool(call, true); }},
      {"MEAN", [](TfliteCall& call) { read_reduction(call, Kind::mean); }},
      {"MINIMUM", mapping("min($0, $1)", 2)},
      {"MUL", mapping("$0 * $1", 2, true)},
      {"NEG", mapping("-$0")},
      {"PRELU", mapping(leaky_relu_formula, 2)},
      {"QUANTIZE", read_conversion},
      {"REDUCE_MAX", [](TfliteCall& call) { read_reduction(call, Kind::max); }},
      {"RELU", mapping("relu($0)")},
      {"RELU6", mapping("min(max($0, 0.0), 6.0)")},
      {"RELU_0_TO_1", mapping("min(max($0, 0.0), 1.0)")},
      {"RELU_N1_TO_1", mapping("min(max($0, (-1.0)), 1.0)")},
      {"RSQRT", mapping("1.0 / sqrt($0)")},
      {"SOFTMAX", read_softmax},
      {"SQRT", mapping("sqrt($0)")},
      {"SQUARED_DIFFERENCE", mapping("($0 - $1) * ($0 - $1)", 2)},
      {"SUB", mapping("$0 - $1", 2, true)},
      {"SUM", [](TfliteCall& call) { read_reduction(call, Kind::sum); }},
      {"TANH", mapping("tanh($0)")},
  };
}

} // namespace ridgeline::importers::models
