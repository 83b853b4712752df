// A range in place of a size, as in `dense m=1..512 n=768 k=768`: one task whose kernels take that size with
// each call. Its program has the ranges as Program::sizes, in the order of the task's text.
#pragma once

#include "core/compiler/tensor/sizes.h"
#include "core/task/task.h"

namespace ridgeline {

using tensor::SizeValues;

// Whether a key's value has the form LOW..HIGH, be it a valid range or not.
[[nodiscard]] bool is_size_range(std::string_view value);
// Whether the Task::text of an operator or an expression has one. It is quick, and parses nothing.
[[nodiscard]] bool has_size_range(std::string_view task_text);

// As parse_task, for an operator or an expression with a range among its words.
[[nodiscard]] Task parse_ranged_task(const std::vector<std::string>& words,
                                     const std::optional<std::string>& expression);

// The ordinary task that one call computes.
[[nodiscard]] Task task_at(const Task& ranged, const SizeValues& values);

// "m=1..512"
[[nodiscard]] std::string range_text(const tensor::Size& size);
// "m=37 n=64"
[[nodiscard]] std::string sizes_text(const std::vector<tensor::Size>& sizes, const SizeValues& values);

} // namespace ridgeline
