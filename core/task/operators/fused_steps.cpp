#include "core/task/operators/fused_steps.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/task/operators/operators.h"

#include "core/task/operators/low_bit.h"
#include <fmt/core.h>

namespace ridgeline::operators {
namespace {

constexpr double min_scale = 1e-12;
constexpr double max_scale = 1e6;

std::vector<Key> quantisation_keys() {
  return {{.name = "wtype",
           .help = "With i8 or u8: the type of the second input",
           .fallback = "dtype",
           .choices = {"dtype", "i8", "u8"}},
          {.name = "x_zero", .help = "The zero point of the first input, and its padding", .fallback = "0"},
          {.name = "w_zero", .help = "The zero point of the second input", .fallback = "0"},
          {.name = "y_zero", .help = "The zero point of a requantised output", .fallback = "0"},
          {.name = "scale",
           .help = "Requantises the i32 sums: a number, or 'channel' for an input of them",
           .fallback = "none"}};
}

Type byte_type(const std::string& name) {
  return name == "i8" ? Type::i8 : Type::u8;
}

std::int64_t read_zero(Keys& keys, const std::string& key, Type type) {
  const std::optional<std::int64_t> zero = parse_integer(trim(keys.at(key)));
  const tensor::Range range{static_cast<std::int64_t>(lowest_of(type)),
                            static_cast<std::int64_t>(highest_of(type))};
  if (!zero || *zero < range.low || *zero > range.high) {
    throw InputError(fmt::format("{} must be a whole number from {} to {}, as {} holds, not '{}'", key,
                                 range.low, range.high, to_string(type), keys.at(key)));
  }
  keys[key] = std::to_string(*zero);
  return *zero;
}

std::string plus(const std::string& value, std::int64_t addend) {
  return addend == 0 ? value : fmt::format("({} {} {})", value, addend < 0 ? '-' : '+', std::abs(addend));
}

// What the sums are multiplied by; empty if they stay whole.
std::string read_scale(Keys& keys, const std::string& channel) {
  std::string& text = keys.at("scale");
  if (text == "none" || text == "channel") {
    return text == "none" ? "" : "Scale[" + channel + "]";
  }
  const std::optional<double> scale = parse_real(trim(text));
  if (!scale || *scale < min_scale || *scale > max_scale) {
    throw InputError(fmt::format("scale must be 'channel' or a number from {} to {:.0f}, not '{}'", min_scale,
                                 max_scale, text));
  }
  text = fmt::format("{}", *scale);
  return parse_integer(text) ? text + ".0" : text;
}

struct Requantisation {
  std::string scale;
  std::int64_t zero = 0;
};

// Takes the zero points from the factors.
Requantisation quantise(tensor::Source& source, Keys& keys, Product& product) {
  const Type type = byte_type(keys.at("dtype"));
  const Type second = keys.at("wtype") == "dtype" ? type : byte_type(keys.at("wtype"));
  keys["wtype"] = second == type ? "dtype" : keys["wtype"];
  for (const std::size_t i : {0, 1}) {
    const std::string name = split(product.factors[i], '[').front();
    const Type own = source.types[name] = i == 0 ? type : second;
    const std::int64_t zero = read_zero(keys, i == 0 ? "x_zero" : "w_zero", own);
    source.paddings[name] = static_cast<double>(zero);
    product.factors[i] = plus(product.factors[i], -zero);
  }
  Requantisation result{read_scale(keys, product.channel), read_zero(keys, "y_zero", type)};
  if (result.scale.empty() && result.zero != 0) {
    throw InputError(fmt::format(
        "y_zero={} needs a scale, such as scale=0.002; without one the output is the i32 sums", result.zero));
  }
  return result;
}

} // namespace

std::vector<Key> with_fused_steps(std::vector<Key> keys) {
  keys.push_back(switch_key("bias", "Add a bias to each output channel or column"));
  keys.push_back(switch_key("residual", "Add a tensor of the output's shape"));
  keys.push_back({.name = "act",
                  .help = "The activation, applied last",
                  .fallback = "none",
                  .choices = {"none", "relu", "relu6", "gelu", "sigmoid", "tanh"}});
  return keys;
}

std::vector<Key> with_quantisation(std::vector<Key> keys) {
  keys = with_fused_steps(std::move(keys));
  for (const Key& key : quantisation_keys()) {
    keys.emplace_back(key).needs_bytes = true;
  }
  return keys;
}

void write_product(tensor::Source& source, Keys& keys, Product product) {
  const std::string& act = keys.at("act");
  Requantisation requantisation;
  if (keys.at("dtype") == "i8" || keys.at("dtype") == "u8") {
    if (act != "none" && act != "relu") {
      throw InputError(fmt::format("act={} has no meaning on quantised values; dtype={} takes only relu", act,
                                   keys.at("dtype")));
    }
    requantisation = keys.contains("scale") ? quantise(source, keys, product) : Requantisation();
    source.types.insert(
        {{"Bias", Type::i32},
         {"Scale", Type::f32},
         {"Residual", requantisation.scale.empty() ? Type::i32 : byte_type(keys.at("dtype"))}});
  } else {
    for (const Key& key : quantisation_keys()) {
      if (keys.contains(key.name) && keys.at(key.name) != key.fallback &&
          !(key.name == "wtype" && is_low_bit(keys))) {
        throw InputError(fmt::format("{}={} needs dtype=i8 or dtype=u8", key.name, keys.at(key.name)));
      }
    }
  }

  const std::string plain = fmt::format("Sum[{}]", product.indices);
  std::string value = keys.at("bias") == "1" ? fmt::format("{} + Bias[{}]", plain, product.channel) : plain;
  if (!requantisation.scale.empty()) {
    value = fmt::format("({}) * {}", value, requantisation.scale);
  }
  if (keys.at("residual") == "1") {
    value += " + " + plus(fmt::format("Residual[{}]", product.indices), -requantisation.zero);
  }
  value = act == "none"    ? value
          : act == "relu6" ? fmt::format("min(relu({}), 6)", value)
                           : fmt::format("{}({})", act, value);
  value = plus(value, requantisation.zero);
  const std::string rest = fmt::format("[{}] {} {}", product.written, product.is_summed ? "+=" : "=",
                                       join(product.factors, " * "));
  source.text = value == plain
                    ? product.output + rest
                    : fmt::format("Sum{}; {}[{}] = {}", rest, product.output, product.indices, value);
}

} // namespace ridgeline::operators
