#include "core/task/operators/low_bit.h"

#include "core/base/error.h"
#include "core/base/integer.h"
#include "core/task/keys.h"
#include "core/task/operators/operators.h"

#include <algorithm>
#include <fmt/core.h>

namespace ridgeline::operators {
namespace {

constexpr std::int64_t gguf_block = 32;

// A block is an f16 scale and then its levels. Q4_0 has the first sixteen in the low halves of its bytes.
std::string decode_gguf(tensor::Source& source, std::int64_t rows, std::int64_t blocks, bool has_nibbles) {
  const std::int64_t levels = has_nibbles ? gguf_block / 2 : gguf_block;
  source.shapes["W"] = {rows, blocks * (2 + levels)};
  source.extents["j"] = levels;
  return fmt::format("Scale[n,g] = f16_from_bytes(W[n,{0}*g], W[n,{0}*g+1]); ", 2 + levels) +
         (has_nibbles ? "Weight[n,32*g+16*h+j] = ((W[n,18*g+2+j] >> 4 * h & 15) - 8) * Scale[n,g]; "
                      : "Weight[n,32*g+j] = i8(W[n,34*g+2+j]) * Scale[n,g]; ");
}

// Two levels share a byte, the first in its low half, and so do two zero points.
std::string decode_groups(tensor::Source& source, std::int64_t rows, std::int64_t blocks,
                          std::int64_t group) {
  source.input_order.insert(source.input_order.end(), {"Scales", "Zeros"});
  source.shapes.insert(
      {{"W", {rows, blocks, group / 2}}, {"Scales", {rows, blocks}}, {"Zeros", {rows, ceil_div(blocks, 2)}}});
  source.types["Zeros"] = Type::u8;
  source.extents.insert({{"j", group / 2}, {"p", ceil_div(blocks, 2)}});
  return fmt::format("Zero[n,2*p+h] = u8(Zeros[n,p] >> 4 * h & 15); "
                     "Weight[n,{}*g+2*j+h] = ((W[n,g,j] >> 4 * h & 15) - Zero[n,g]) * Scales[n,g]; ",
                     group);
}

} // namespace

std::vector<Key> with_low_bit_weights(std::vector<Key> keys) {
  const auto type = std::ranges::find(keys, "wtype", &Key::name);
  type->help = "The type of W: a low-bit format, or with i8 or u8 the other of those";
  type->choices.insert(type->choices.end(), {"q4_0", "q8_0", "i4"});
  type->needs_bytes = false;
  keys.insert(type + 1, {.name = "group",
                         .help = "With wtype=i4: the weights that share a scale",
                         .fallback = "32",
                         .choices = {"16", "32", "64", "128", "256"}});
  return keys;
}

std::string decode_weights(tensor::Source& source, Keys& keys) {
  const std::string& format = keys.at("wtype");
  if (format != "i4" && keys.at("group") != "32") {
    throw InputError(fmt::format("group={} needs wtype=i4; a block of q4_0 or q8_0 always has 32 weights",
                                 keys.at("group")));
  }
  if (!is_low_bit(keys)) {
    return "";
  }
  require_reals(keys, "wtype=" + format);
  const std::int64_t block = read_size(keys, "group");
  const std::int64_t length = source.extents.at("k");
  if (length % block != 0) {
    throw InputError(fmt::format("k={} must be a multiple of {}, the weights in a {} of wtype={}", length,
                                 block, format == "i4" ? "group" : "block", format));
  }
  source.input_order = {"X", "W"};
  source.shapes["X"] = {source.extents.at("m"), length};
  source.types["W"] = Type::u8;
  source.decoded = {"Scale", "Zero", "Weight"};
  source.extents["g"] = length / block;
  if (format != "q8_0") {
    source.extents["h"] = 2;
  }
  const std::int64_t rows = source.extents.at("n");
  return format == "i4" ? decode_groups(source, rows, length / block, block)
                        : decode_gguf(source, rows, length / block, format == "q4_0");
}

bool is_low_bit(const Keys& keys) {
  const auto type = keys.find("wtype");
  return type != keys.end() && (type->second == "q4_0" || type->second == "q8_0" || type->second == "i4");
}

} // namespace ridgeline::operators
