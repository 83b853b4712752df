// Convolutions, pools and products. Their operands are all f32, or all quantised; the caller sees to that.
#pragma once

#include "core/network/importers/operations/builder.h"

#include <optional>

namespace ridgeline::importers::models {

// Fails unless `x` is [n, c, h, w] and the window's numbers are in range.
void check_window(const Builder& builder, int x, const graph::Window& window);
// Pads so that the output's size is the input's over the stride, rounded up. An odd amount puts the extra one
// at the end, or else at the start.
void pad_to_same(const Builder& builder, int x, graph::Window& window, bool extra_at_end = true);

// The window's size is taken as given, and must be that of `w`.
int conv(Builder& builder, int x, int w, std::optional<int> bias, const graph::Conv& how,
         const Encoding& encoding = {});
int pool(Builder& builder, int x, const graph::Pool& how);

// a[..., m, k] by b[k, n], or by b[n, k] if `how` says so.
int dense(Builder& builder, int a, int b, std::optional<int> bias, graph::MatMul how,
          const Encoding& encoding = {});
// NumPy's, in f32: the leading axes broadcast, and a vector is a row on the left and a column on the right.
int matmul(Builder& builder, int a, int b);

int softmax(Builder& builder, int x, graph::Softmax how, const Encoding& encoding = {});

} // namespace ridgeline::importers::models
