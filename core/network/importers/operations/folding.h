// Computes an operation on constants as the model is read. The reference does it, from the formula that a
// kernel would get.
#pragma once

#include "core/network/importers/operations/builder.h"

namespace ridgeline::importers::models {

// A graph::Map's formula, of constants that broadcast to `shape`.
int folded_map(Builder& builder, const std::string& formula, const std::vector<int>& constants,
               const Shape& shape, Type type);

// Of a constant in an arithmetic type.
int folded_reduction(Builder& builder, int constant, const graph::Reduce& how, const Shape& shape);

} // namespace ridgeline::importers::models
