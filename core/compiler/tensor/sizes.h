// Programs whose sizes are given with each call. The parser knows only fixed extents, so such a program is
// worked out from ordinary ones: those that one task gives at several sizes.
#pragma once

#include "core/compiler/tensor/program.h"

#include <functional>

namespace ridgeline::tensor {

// A value for each of Program::sizes.
using SizeValues = std::vector<std::int64_t>;

// The ordinary program that one call computes.
[[nodiscard]] Program at_sizes(Program program, const SizeValues& values);

// `expand` gives the ordinary program at any values, or throws InputError. Each size has low < high. Throws
// InputError, naming the size, if that changes more than the extents of axes and of the dimensions that they
// index plainly, or changes the shape of a constant input.
[[nodiscard]] Program with_sizes(const std::vector<Size>& sizes,
                                 const std::function<Program(const SizeValues&)>& expand);

} // namespace ridgeline::tensor
