// Einstein notation, such as "abk,kc->acb". It is only a short way to write an index expression, so the task
// is that expression's, with the tensors named A, B, C… in order and the output last.
#pragma once

#include "core/task/task.h"

namespace ridgeline {

// `words` give each letter's extent, and `dtype` and `const`. Throws InputError.
[[nodiscard]] Task parse_einsum_task(const std::vector<std::string>& words, const std::string& pattern);

} // namespace ridgeline
