// The operations that only move elements. Each gives a constant if its operands are constants, and its
// operand itself if it would change nothing.
#pragma once

#include "core/network/importers/operations/builder.h"

namespace ridgeline::importers::models {

int reshape(Builder& builder, int x, const Shape& shape);
// To a shape as a file gives it: one size may be -1, and a leading 1 follows a stretched batch.
int reshape_as_asked(Builder& builder, int x, Shape shape);
// With leading axes of size 1, up to `rank`.
int with_rank(Builder& builder, int x, int rank);
// Without the given axes, or with none given, without all of size 1.
int squeeze(Builder& builder, int x, const Integers& axes);
// With an axis of size 1 at each of these places in the result.
int unsqueeze(Builder& builder, int x, const Integers& axes);

int transpose(Builder& builder, int x, const Integers& order);
// The parts have one encoding.
int concat(Builder& builder, std::vector<int> parts, std::int64_t axis);

// NumPy's x[start:end:step] along one axis.
struct Range {
  std::int64_t axis = 0;
  std::int64_t start = 0;
  std::int64_t end = INT64_MAX;
  std::int64_t step = 1;
};
int slice(Builder& builder, int x, const std::vector<Range>& ranges);
// With zeros. There is an amount for each axis, and a negative one crops.
int pad(Builder& builder, int x, const Integers& before, const Integers& after);

// The shape that both broadcast to.
[[nodiscard]] Shape common_shape(const Builder& builder, const Shape& a, const Shape& b);
int broadcast(Builder& builder, int x, const Shape& shape);

int gather(Builder& builder, int x, int indices, std::int64_t axis);

} // namespace ridgeline::importers::models
