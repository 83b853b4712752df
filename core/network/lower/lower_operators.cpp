// The layers that are operators of the catalogue: convolutions, pooling and products.
#include "core/base/error.h"
#include "core/network/lower/lowering.h"

#include <fmt/format.h>

namespace ridgeline::network {
namespace {

constexpr std::int64_t max_picture_channels = 4;

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

Words window_words(const graph::Shape& image, const graph::Window& window) {
  return {fmt::format("n={}", image[0]),
          fmt::format("h={}", image[2]),
          fmt::format("w={}", image[3]),
          fmt::format("kh={}", window.size[0]),
          fmt::format("kw={}", window.size[1]),
          fmt::format("stride={}", fmt::join(window.stride, ",")),
          fmt::format("pad={}", fmt::join(window.pad, ","))};
}

// The bias, the requantisation and the activation. The residual's layout is left to the caller.
void add_fused_steps(const Lowering& at, std::int64_t channels, Words& words, Tensors& tensors) {
  words.push_back("act=" + at.layer.activation);
  if (at.layer.has_bias) {
    words.emplace_back("bias=1");
    tensors["Bias"] = {at.id(2)};
  }
  if (at.layer.has_residual) {
    words.emplace_back("residual=1");
    tensors["Residual"] = {at.layer.node.inputs.back()};
  }
  if (!at.output().quantisation) {
    return;
  }
  const graph::Quantisation x = at.input(0).quantisation.value();
  const graph::Quantisation w = at.input(1).quantisation.value();
  const graph::Quantisation y = at.output().quantisation.value();
  std::vector<double> scales;
  for (const float scale : w.scales) {
    scales.push_back(static_cast<float>(static_cast<double>(x.scales[0]) * scale / y.scales[0]));
  }
  // As an input the scale is no part of the task, so layers that differ only in it are tuned once.
  scales.resize(channels, scales.front());
  tensors["Scale"] = at.constant(Type::f32, scales);
  append(words, {"scale=channel", fmt::format("wtype={}", to_string(at.input(1).type)),
                 fmt::format("x_zero={}", x.zero), fmt::format("w_zero={}", w.zero),
                 fmt::format("y_zero={}", y.zero)});
}

// For each output pixel, the taps that count.
std::vector<double> tap_counts(const graph::Pool& pool, const graph::Shape& x, const graph::Shape& y) {
  const auto taps = [&](std::size_t axis, std::int64_t at) {
    const std::int64_t first = at * pool.window.stride[axis] - pool.window.pad[axis];
    return std::min(first + pool.window.size[axis], x[2 + axis] + pool.counted_pad[2 + axis]) -
           std::max(first, -pool.counted_pad[axis]);
  };
  std::vector<double> counts;
  for (std::int64_t pixel = 0; pixel < y[2] * y[3]; ++pixel) {
    counts.push_back(static_cast<double>(taps(0, pixel / y[3]) * taps(1, pixel % y[3])));
  }
  return counts;
}

Options uneven_mean(const graph::Pool& pool, const Lowering& at) {
  const graph::Window& window = pool.window;
  const graph::Value y = at.output();
  if (y.quantisation &&
      (window.size[0] * window.size[1] > INT8_MAX || pool.counted_pad != decltype(window.pad){})) {
    throw InputError("of quantised values that counts its padding, or pads a window of over 127 taps");
  }
  const Use counts = at.constant(y.type, tap_counts(pool, at.input(0).shape, y.shape));
  Options options;
  for (const Layout layout : at.layouts()) {
    const Indices indices(y.shape, at.block_of(layout));
    Words words = indices.extents();
    append(words, {fmt::format("kh={}", window.size[0]), fmt::format("kw={}", window.size[1]),
                   "X=" + graph::to_string(stored_shape(layout, at.input(0).shape, at.net.block))});
    const std::string read =
        indices.with(layout, {"n", "c", fmt::format("{}*h+kh-{}", window.stride[0], window.pad[0]),
                              fmt::format("{}*w+kw-{}", window.stride[1], window.pad[1])});
    options.push_back(
        at.formula(fmt::format("Sum{0} += X{1}; Y{0} = Sum{0} / Count[h,w]", indices.of(layout), read), words,
                   {{"X", {at.id(0), layout}}, {"Count", counts}}, layout));
  }
  return options;
}

} // namespace

Options options_of(const graph::Conv& conv, const Lowering& at) {
  const std::int64_t ic = at.input(0).shape[1];
  const std::int64_t oc = at.output().shape[1];
  Words words{"conv2d", fmt::format("ic={}", ic), fmt::format("oc={}", oc),
              fmt::format("groups={}", conv.groups),
              fmt::format("dilation={}", fmt::join(conv.window.dilation, ","))};
  append(words, window_words(at.input(0).shape, conv.window));
  Tensors tensors{{"W", {at.id(1)}}};
  add_fused_steps(at, oc, words, tensors);
  const bool has_whole_blocks =
      (ic == conv.groups && oc == conv.groups) ||
      (ic / conv.groups % at.net.block == 0 && oc / conv.groups % at.net.block == 0);
  Options options;
  for (const Layout layout : at.layouts()) {
    tensors["X"] = {at.id(0), layout};
    if (at.layer.has_residual) {
      tensors["Residual"].layout = layout;
    }
    if (layout != Layout::blocked || has_whole_blocks) {
      Words own = words;
      own.push_back("layout=" + layout_name(layout, at.net.block));
      options.push_back(at.task(own, tensors, layout));
    }
  }
  // A picture's few channels are slow to move, and the convolution can read them as they lie.
  for (const Layout layout : {Layout::last, Layout::blocked}) {
    if (ic <= max_picture_channels && conv.groups == 1 && !at.layer.has_residual &&
        !at.output().quantisation && suits(layout, at.output().shape, at.net.block)) {
      Words own = words;
      append(own, {"x_layout=nchw", "layout=" + layout_name(layout, at.net.block)});
      tensors["X"] = {at.id(0)};
      options.push_back(at.task(own, tensors, layout));
    }
  }
  return options;
}

Options options_of(const graph::Pool& pool, const Lowering& at) {
  if (!pool.is_max &&
      (at.output().quantisation ? decltype(pool.counted_pad){} : pool.counted_pad) != pool.window.pad) {
    return uneven_mean(pool, at);
  }
  Options options;
  for (const Layout layout : at.layouts()) {
    Words words{"pool2d", fmt::format("c={}", at.output().shape[1]), pool.is_max ? "mode=max" : "mode=avg",
                "layout=" + layout_name(layout, at.net.block)};
    append(words, window_words(at.input(0).shape, pool.window));
    options.push_back(at.task(words, {{"X", {at.id(0), layout}}}, layout));
  }
  return options;
}

Options options_of(const graph::MatMul& matmul, const Lowering& at) {
  const graph::Shape a = at.input(0).shape;
  const std::int64_t k = a.back();
  const std::int64_t n = at.output().shape.back();
  const std::int64_t batch = graph::elements(at.input(1).shape) / (k * n);
  Words words{matmul.b_transposed ? "dense" : "matmul", fmt::format("m={}", graph::elements(a) / (k * batch)),
              fmt::format("n={}", n), fmt::format("k={}", k)};
  if (batch > 1) {
    words.push_back(fmt::format("batch={}", batch));
  }
  Tensors tensors{{matmul.b_transposed ? "X" : "A", {at.id(0)}},
                  {matmul.b_transposed ? "W" : "B", {at.id(1)}}};
  add_fused_steps(at, n, words, tensors);
  return {at.task(words, tensors)};
}

} // namespace ridgeline::network
