// ONNX's Attention, from opset 23, as two products around a softmax.
#include "core/network/importers/onnx/onnx_call.h"
#include "core/network/importers/operations/layers.h"
#include "core/network/importers/operations/movement.h"

#include <cmath>

namespace ridgeline::importers::models {
namespace {

// An input as [batch, heads, tokens, size].
int by_head(const OnnxCall& call, std::size_t position) {
  Builder& builder = call.builder;
  const int x = call.real_input(position);
  const Shape& shape = builder.shape(x);
  builder.require(shape.size() == 3 || shape.size() == 4, "its input of {} must have 3 or 4 axes",
                  described(shape));
  if (shape.size() == 4) {
    return x;
  }
  const std::int64_t heads = call.integer(position == 0 ? "q_num_heads" : "kv_num_heads");
  return transpose(builder, reshape_as_asked(builder, x, {shape[0], shape[1], heads, -1}), {0, 2, 1, 3});
}

int with_mask(const OnnxCall& call, int scores) {
  Builder& builder = call.builder;
  const Shape& shape = builder.shape(scores);
  const auto hiding = [&](int shown) { return map(builder, "select($1, $0, -inf)", {scores, shown}); };
  if (call.has_input(3)) {
    const int mask = call.input(3);
    if (builder.rank(mask) == 0 || builder.shape(mask).back() != shape[3]) {
      throw Declined{"with a mask shorter than its keys"};
    }
    builder.require(common_shape(builder, builder.shape(mask), shape) == shape,
                    "a mask of {} does not fit {}", described(builder.shape(mask)), described(shape));
    scores = is_real(call.operand(3).type) ? map(builder, "$0 + $1", {scores, mask}) : hiding(mask);
  }
  if (call.integer("is_causal", 0) != 0) {
    scores = hiding(tabulate(builder, {shape[2], shape[3]}, {Type::boolean},
                             [&](std::int64_t i) { return i % shape[3] <= i / shape[3]; }));
  }
  return scores;
}

} // namespace

void read_attention(OnnxCall& call) {
  Builder& builder = call.builder;
  if (call.has_input(4) || call.has_input(6) || call.real("softcap", 0) != 0 ||
      call.integer("left_window_size", -1) >= 0 || call.integer("right_window_size", -1) >= 0) {
    throw Declined{"with a cache, a soft cap or a window"};
  }
  const int query = by_head(call, 0);
  const int key = by_head(call, 1);
  const Shape& shape = builder.shape(query);
  if (builder.shape(key)[1] != shape[1] && builder.shape(key)[1] != 1) {
    throw Declined{"with heads in groups"};
  }
  const int scale = filled(builder, {}, call.real("scale", 1 / std::sqrt(static_cast<float>(shape[3]))));
  const int scores =
      map(builder, "$0 * $1", {matmul(builder, query, transpose(builder, key, {0, 1, 3, 2})), scale});
  const int shares = softmax(builder, with_mask(call, scores),
                             {.axis = -1, .zeroes_masked = call.has_input(3)}, builder.encoding(scores));
  const int y = matmul(builder, shares, by_head(call, 2));
  call.give(builder.rank(call.operand(0).value) == 4
                ? y
                : reshape_as_asked(builder, transpose(builder, y, {0, 2, 1, 3}), {shape[0], shape[2], -1}));
}

} // namespace ridgeline::importers::models
