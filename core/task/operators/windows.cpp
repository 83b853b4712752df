// The operators that slide a window over an image: convolutions, pooling and blur.
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/task/keys.h"
#include "core/task/operators/fused_steps.h"
#include "core/task/operators/images.h"
#include "core/task/operators/operators.h"
#include "core/task/operators/transposed_conv.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

namespace ridgeline::operators {
namespace {

// A narrower Gaussian is all in one tap, and under an even window every weight would underflow.
constexpr double min_sigma = 0.1;
constexpr double max_sigma = 1e6;

Expansion expand_convolution(Keys& keys, const std::vector<std::string>& axes) {
  const auto [ic, oc, groups] = ChannelCounts(keys);
  const Images images(keys, axes);
  Keys plain = keys;
  plain["layout"] = keys["x_layout"] == "layout" ? keys["layout"] : keys["x_layout"];
  keys["x_layout"] = plain["layout"] == keys["layout"] ? "layout" : keys["x_layout"];
  const Images inputs(plain, axes);
  Expansion result = inputs.expansion(ic, fmt::format("{}→{}", ic, oc));
  tensor::Source& source = result.source;
  Channel in;
  Channel out;
  std::string within; // The input channel, within its group.
  if (inputs.block > 1 && ic == groups && oc == groups) {
    images.check_block("groups", groups);
    in = out = images.channel(source, "g", groups);
    within = "0";
  } else {
    inputs.check_block(groups > 1 ? "ic/groups" : "ic", ic / groups);
    images.check_block(groups > 1 ? "oc/groups" : "oc", oc / groups);
    in = inputs.channel(source, "ic", ic / groups);
    out = images.channel(source, "oc", oc / groups);
    within = in.whole;
    if (groups > 1) {
      source.extents["g"] = groups;
      in = inputs.in_group(in, ic / groups);
      out = images.in_group(out, oc / groups);
    }
  }
  tensor::Source last_stage;
  const Channel each = images.channel(last_stage, "c", oc);
  const std::string taps = images.each([](const Window& window) { return "k" + window.name; });
  write_product(
      source, keys,
      {.output = "Y",
       .written = images.output(out),
       .factors = {"X[" + inputs.input(in) + "]", fmt::format("W[{},{},{}]", out.whole, within, taps)},
       .indices = images.output(each),
       .channel = each.whole});
  if (source.text.starts_with("Sum")) {
    source.extents.merge(last_stage.extents);
  }
  return result;
}

// The scale is a stage of its own, so that it is applied once for each output.
std::string mean(const std::string& indices, const std::string& read, std::int64_t terms) {
  return fmt::format("Sum[{0}] += {1}; Y[{0}] = Sum[{0}] * {2:#}", indices, read,
                     1 / static_cast<double>(terms));
}

Expansion expand_pool2d(Keys& keys) {
  const std::int64_t channels = read_size(keys, "c");
  const Images images(keys, {"h", "w"});
  for (const Window& window : images.windows) {
    if (std::max(window.before, window.after) >= window.taps) {
      throw InputError(
          fmt::format("pad={} would leave a window with nothing but padding; keep it under k{}={}",
                      keys["pad"], window.name, window.taps));
    }
  }
  Expansion result = images.expansion(channels, fmt::format("{} {}", channels, keys["mode"]));
  tensor::Source& source = result.source;
  images.check_block("c", channels);
  const Channel channel = images.channel(source, "c", channels);
  const std::string read = fmt::format("X[{}]", images.input(channel));
  if (keys["mode"] == "max") {
    source.text = fmt::format("Y[{}] max= {}", images.output(channel), read);
    source.paddings["X"] = keys["dtype"] == "u8"   ? 0
                           : keys["dtype"] == "i8" ? INT8_MIN
                                                   : -std::numeric_limits<double>::infinity();
  } else {
    source.text = mean(images.output(channel), read, images.windows[0].taps * images.windows[1].taps);
  }
  return result;
}

double read_sigma(Keys& keys) {
  const std::optional<double> sigma = parse_real(trim(keys["sigma"]));
  if (!sigma || (*sigma != 0 && (*sigma < min_sigma || *sigma > max_sigma))) {
    throw InputError(
        fmt::format("sigma must be a number from {} to {:.0f}, or 0 for the plain mean, not '{}'", min_sigma,
                    max_sigma, keys["sigma"]));
  }
  keys["sigma"] = fmt::format("{}", std::abs(*sigma));
  return *sigma;
}

Expansion expand_blur(Keys& keys) {
  Expansion result = plain_sizes(keys, {"h", "w"});
  tensor::Source& source = result.source;
  const std::int64_t k = read_size(keys, "k");
  const double sigma = read_sigma(keys);
  source.extents["kh"] = source.extents["kw"] = k;
  source.shapes["X"] = {source.extents["h"], source.extents["w"]};
  result.sizes += fmt::format(" {0}×{0}", k);
  const std::string read = fmt::format("X[h+kh-{0},w+kw-{0}]", k / 2);
  if (sigma == 0) {
    source.text = mean("h,w", read, k * k);
    return result;
  }
  // An index is not a value, so each tap finds its place by counting the taps up to it.
  result.sizes += " σ=" + keys["sigma"];
  source.text = fmt::format("One[kh] = 1; Count[kh] += One[kh-kw]; Gap[kh] = Count[kh] - {}; "
                            "Bell[kh] = exp(-Gap[kh] * Gap[kh] * {}); Total += Bell[kh]; "
                            "Weight[kh] = Bell[kh] / Total; Y[h,w] += {} * Weight[kh] * Weight[kw]",
                            static_cast<double>(k + 1) / 2, 1 / (2 * sigma * sigma), read);
  return result;
}

Key images_key() {
  return {.name = "n", .help = "Images", .fallback = "1"};
}

Key layout_key() {
  return {.name = "layout",
          .help = "Where the channels of X and Y are",
          .fallback = "nchw",
          .choices = {"nchw", "nhwc", "nchw4c", "nchw8c", "nchw16c"}};
}

Key stride_key(const std::string& axes) {
  return {.name = "stride", .help = "One number, or " + axes, .fallback = "1"};
}

Key dilation_key(const std::string& axes) {
  return {.name = "dilation", .help = "One number, or " + axes, .fallback = "1"};
}

Key groups_key() {
  return {.name = "groups", .help = "Divides both ic and oc", .fallback = "1"};
}

std::vector<Key> conv2d_sizes() {
  return {images_key(),
          size_key("ic", "Input channels", "64"),
          size_key("h", "Input height", "56"),
          size_key("w", "Input width", "56"),
          size_key("oc", "Output channels", "64"),
          size_key("kh", "Window height", "3"),
          size_key("kw", "Window width", "3")};
}

// Adds those that follow the sizes.
std::vector<Key> convolution_keys(std::vector<Key> keys, const std::string& axes, const std::string& sides) {
  keys.insert(keys.end(), {stride_key(axes),
                           {.name = "pad", .help = "Zeros: one number, or " + sides, .fallback = "0"},
                           dilation_key(axes),
                           groups_key(),
                           layout_key(),
                           {.name = "x_layout",
                            .help = "Where those of X are, if that differs",
                            .fallback = "layout",
                            .choices = {"layout", "nchw"}}});
  return with_quantisation(std::move(keys));
}

} // namespace

Operator conv2d() {
  std::vector<Key> keys = convolution_keys(conv2d_sizes(), "h,w", "top,left,bottom,right");
  // Before the keys that a form shows only for bytes, so that it leaves no gap there.
  keys.insert(std::ranges::find(keys, true, &Key::needs_bytes),
              {.name = "grad",
               .help = "A gradient instead: dY, W → dX for the input, or dY, X → dW for the weight",
               .fallback = no_value,
               .choices = {no_value, "input", "weight"}});
  return {"conv2d", "X[n,ic,h,w], W[oc,ic/groups,kh,kw] → Y[n,oc,oh,ow]", keys, [](Keys& given) {
            return given["grad"] == no_value ? expand_convolution(given, {"h", "w"})
                                             : expand_conv_gradient(given);
          }};
}

Operator conv_transpose2d() {
  std::vector<Key> keys = conv2d_sizes();
  Key layout = layout_key();
  layout.choices = {"nchw", "nhwc"};
  keys.insert(
      keys.end(),
      {stride_key("h,w"),
       {.name = "pad", .help = "Cut from Y: one number, or top,left,bottom,right", .fallback = "0"},
       {.name = "output_pad", .help = "Added at Y's bottom and right: one number, or h,w", .fallback = "0"},
       dilation_key("h,w"),
       groups_key(),
       layout});
  return {"conv_transpose2d", "X[n,ic,h,w], W[ic,oc/groups,kh,kw] → Y[n,oc,oh,ow]", with_fused_steps(keys),
          expand_conv_transpose};
}

Operator conv3d() {
  return {"conv3d", "X[n,ic,d,h,w], W[oc,ic/groups,kd,kh,kw] → Y[n,oc,od,oh,ow]",
          convolution_keys({images_key(), size_key("ic", "Input channels", "32"),
                            size_key("d", "Input depth", "16"), size_key("h", "Input height", "28"),
                            size_key("w", "Input width", "28"), size_key("oc", "Output channels", "32"),
                            size_key("kd", "Window depth", "3"), size_key("kh", "Window height", "3"),
                            size_key("kw", "Window width", "3")},
                           "d,h,w", "front,top,left,back,bottom,right"),
          [](Keys& keys) { return expand_convolution(keys, {"d", "h", "w"}); }};
}

Operator pool2d() {
  return {
      "pool2d",
      "X[n,c,h,w] → Y[n,c,oh,ow], the maximum or the mean of each window",
      {images_key(),
       size_key("c", "Channels", "64"),
       size_key("h", "Input height", "112"),
       size_key("w", "Input width", "112"),
       size_key("kh", "Window height", "3"),
       size_key("kw", "Window width", "3"),
       stride_key("h,w"),
       {.name = "pad",
        .help = "One number, or top,left,bottom,right; only a mean counts it, as zeros",
        .fallback = "0"},
       {.name = "mode", .help = "What is taken of each window", .fallback = "max", .choices = {"max", "avg"}},
       layout_key()},
      expand_pool2d};
}

Operator blur() {
  return {"blur",
          "X[h,w] → Y[h,w], the mean of each k×k window, padded with zeros",
          {size_key("h", "Height", "1024"),
           size_key("w", "Width", "1024"),
           size_key("k", "The window's side", "7"),
           {.name = "sigma",
            .help = "Makes the weights Gaussian, with this deviation in pixels",
            .fallback = "0"}},
          expand_blur};
}

} // namespace ridgeline::operators
