// Holds a description against its source without a compiler, so that a plain mistake is reported as the file
// is opened. Whatever a macro, an alias or a header could change is left to the compiler.
#pragma once

#include "core/task/user_kernel/kernel.h"

namespace ridgeline {

// The source's names, numbers and signs, without its comments and quoted texts.
[[nodiscard]] std::vector<std::string_view> tokens_of(std::string_view source);

// Gives the line of the function's definition, where that is in plain sight. Throws InputError, at `place`,
// if the source cannot have the function, or if it plainly takes other parameters.
std::optional<int> check_signature(const SourceKernel& kernel, const Call& call, const Place& place);

} // namespace ridgeline
