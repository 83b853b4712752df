// Reads what stands between a tensor's brackets, and collects the stage's axes as it meets them.
#pragma once

#include "core/compiler/tensor/lexer.h"
#include "core/compiler/tensor/parser.h"

namespace ridgeline::tensor {

inline constexpr std::size_t max_axes = 16;
inline constexpr int max_nesting = 64;

// The result has `max_axes` factors, since more axes may follow. New axes are added to `axes`, marked
// `reduced`.
[[nodiscard]] Index parse_index(Lexer& lexer, const Source& source, std::vector<Axis>& axes, bool reduced);
// The same for a name that has been taken.
[[nodiscard]] Index axis_index(Lexer& lexer, const Token& name, const Source& source, std::vector<Axis>& axes,
                               bool reduced);

} // namespace ridgeline::tensor
