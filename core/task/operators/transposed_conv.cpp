#include "core/task/operators/transposed_conv.h"

#include "core/base/integer.h"
#include "core/task/operators/fused_steps.h"
#include "core/task/operators/images.h"
#include "core/task/operators/operators.h"

#include <algorithm>

namespace ridgeline::operators {
namespace {

// One side of a convolution.
struct Side {
  std::string tensor;
  std::string index; // Of a channel within its group.
  std::int64_t channels;
};

Channel channel_of(tensor::Source& source, const Images& images, const Side& side, std::int64_t groups) {
  const Channel within = images.channel(source, side.index, side.channels / groups);
  if (groups == 1) {
    return within;
  }
  source.extents["g"] = groups;
  return images.in_group(within, side.channels / groups);
}

// Writes the transpose of the convolution that `images` describes. It reads that convolution's output,
// `from`, and writes its input, `to`.
class TransposedConv {
public:
  TransposedConv(tensor::Source& source, const Images& images, const Side& from, const Side& to,
                 std::int64_t groups)
      : source_(source), images_(images), from_(from), to_(to), in_(channel_of(source, images, from, groups)),
        out_(channel_of(source, images, to, groups)) {
    source.extents["n"] = images.count;
    std::vector<std::int64_t>& shape = source.shapes[from.tensor] = {images.count};
    for (const Window& window : images.windows) {
      source.extents["k" + window.name] = window.taps;
      shape.push_back(window.outputs());
    }
    shape.insert(images.channels_last ? shape.end() : shape.begin() + 1, from.channels);
  }

  void write(Keys& keys) {
    std::string stages;
    const bool is_strided =
        std::ranges::any_of(images_.windows, [](const Window& w) { return w.stride > 1; });
    write_product(source_, keys, is_strided ? by_phases(stages) : flipped());
    source_.text = stages + source_.text;
  }

private:
  // The product that writes each pixel of the result once.
  Product each_pixel() {
    for (const Window& window : images_.windows) {
      source_.extents[window.name] = window.size;
    }
    return {.output = to_.tensor,
            .written = images_.place(out_, images_.each([](const Window& w) { return w.name; })),
            .channel = out_.whole};
  }

  // With a stride of 1 it is a convolution with the window turned round.
  Product flipped() {
    const std::string pixel = images_.each([](const Window& w) {
      return fmt::format("{0}+{1}*k{0}{2:+}", w.name, w.dilation, w.before + 1 - w.span());
    });
    const std::string tap =
        images_.each([](const Window& w) { return fmt::format("{}-k{}", w.taps - 1, w.name); });
    Product product = each_pixel();
    product.factors = {fmt::format("{}[{}]", from_.tensor, images_.place(in_, pixel)),
                       fmt::format("W[{},{},{}]", in_.whole, to_.index, tap)};
    return product;
  }

  // One product gives each tap's term for each pixel, so nothing is multiplied by a zero between the pixels.
  // The terms are then summed where they land (col2im). The result's row `stride * q + r` takes every
  // stride'th tap, from a first that depends on the phase r.
  Product by_phases(std::string& stages) {
    // A dilated window has taps at only some of its places. For the others, the remainder reads outside a
    // last dimension of size 1, which gives zero.
    std::string unit_dimensions;
    std::string remainders;
    std::vector<std::string> taps;
    std::vector<std::string> pixels;
    for (const Window& w : images_.windows) {
      const std::int64_t lead = ceil_div(w.before, w.stride);
      const std::int64_t first = w.before - lead * w.stride;
      source_.extents.insert({{"o" + w.name, w.outputs()},
                              {"q" + w.name, ceil_div(w.size, w.stride)},
                              {"r" + w.name, w.stride},
                              {"a" + w.name, ceil_div(w.span() - first, w.stride)}});
      // What is divided must not be negative, so a dilated place is counted from `early` taps before the
      // first.
      const std::int64_t early = w.dilation == 1 ? 0 : ceil_div(-first, w.dilation);
      const std::string place =
          fmt::format("{0}*a{1}+r{1}{2:+}", w.stride, w.name, first + early * w.dilation);
      taps.push_back(w.dilation == 1 ? place : fmt::format("({})/{}-{}", place, w.dilation, early));
      pixels.push_back(fmt::format("q{0}-a{0}+{1}", w.name, lead));
      if (w.dilation > 1) {
        unit_dimensions += ",0";
        remainders += fmt::format(",({})%{}", place, w.dilation);
      }
    }
    const std::string tap = images_.each([](const Window& w) { return "k" + w.name; });
    stages = fmt::format("Term[{},{}{}] += {}[{}] * W[{},{},{}]; ", tap, images_.output(out_),
                         unit_dimensions, from_.tensor, images_.output(in_), in_.whole, to_.index, tap);
    const std::string term =
        fmt::format("Term[{},{}{}]", join(taps, ","), images_.place(out_, join(pixels, ",")), remainders);
    const std::string phased = images_.place(
        out_, images_.each([](const Window& w) { return fmt::format("{0}*q{1}+r{1}", w.stride, w.name); }));
    if (std::ranges::all_of(images_.windows, [](const Window& w) { return w.size % w.stride == 0; })) {
      return {.output = to_.tensor, .written = phased, .factors = {term}, .channel = out_.whole};
    }
    stages += fmt::format("Uncropped[{}] += {}; ", phased, term);
    Product crop = each_pixel();
    crop.factors = {"Uncropped[" + crop.written + "]"};
    crop.is_summed = false;
    return crop;
  }

  tensor::Source& source_;
  const Images& images_;
  Side from_, to_;
  Channel in_, out_;
};

} // namespace

Expansion expand_conv_transpose(Keys& keys) {
  require_reals(keys, "conv_transpose2d");
  const auto [ic, oc, groups] = ChannelCounts(keys);
  Images images(keys, {"h", "w"});
  Expansion result{.sizes = images.title(fmt::format("{}→{}", ic, oc))};
  const std::vector<std::int64_t> extra = read_list(keys, "output_pad", 2, 0, "h,w");
  for (std::size_t axis = 0; axis < extra.size(); ++axis) {
    Window& window = images.windows[axis];
    if (extra[axis] >= window.stride) {
      throw InputError(
          fmt::format("output_pad={} must be less than stride={}", keys["output_pad"], keys["stride"]));
    }
    window.size =
        (window.size - 1) * window.stride - window.before - window.after + extra[axis] + window.span();
    if (window.size < 1 || window.size > tensor::max_extent) {
      throw InputError(
          fmt::format("with stride={} and pad={}, the output would have {}={}; it must be from 1 to {}",
                      keys["stride"], keys["pad"], window.name, window.size, tensor::max_extent));
    }
  }
  TransposedConv(result.source, images, {"X", "ic", ic}, {"Y", "oc", oc}, groups).write(keys);
  return result;
}

Expansion expand_conv_gradient(Keys& keys) {
  const std::string grad = "grad=" + keys["grad"];
  require_reals(keys, grad);
  if (keys["layout"] != "nchw" && keys["layout"] != "nhwc") {
    throw InputError(fmt::format("{} takes layout=nchw or layout=nhwc, not {}", grad, keys["layout"]));
  }
  keys["x_layout"] = keys["x_layout"] == keys["layout"] ? "layout" : keys["x_layout"];
  for (const Key& key : with_quantisation({{.name = "x_layout", .fallback = "layout"}})) {
    if (keys[key.name] != key.fallback) {
      throw InputError(fmt::format("{} is the gradient of the convolution alone, so it takes no {}={}", grad,
                                   key.name, keys[key.name]));
    }
  }
  const auto [ic, oc, groups] = ChannelCounts(keys);
  const Images images(keys, {"h", "w"});
  const std::string channels = fmt::format("{}→{}", ic, oc);
  Expansion result;
  if (keys["grad"] == "input") {
    TransposedConv(result.source, images, {"dY", "oc", oc}, {"dX", "ic", ic}, groups).write(keys);
  } else {
    result = images.expansion(ic, channels);
    const Channel in = channel_of(result.source, images, {"X", "ic", ic}, groups);
    const Channel out = channel_of(result.source, images, {"dY", "oc", oc}, groups);
    result.source.text =
        fmt::format("dW[{},ic,kh,kw] += dY[{}] * X[{}]", out.whole, images.output(out), images.input(in));
  }
  result.sizes = fmt::format("{} {}", images.title(channels), grad);
  return result;
}

} // namespace ridgeline::operators
