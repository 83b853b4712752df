// Reads the values of a task's key=value words. Each function throws InputError, naming the key.
#pragma once

#include "core/base/error.h"
#include "core/task/operators/catalogue.h"

namespace ridgeline {

// A whole number from `minimum` up to tensor::max_extent.
[[nodiscard]] std::int64_t parse_size(const std::string& key, const std::string& text,
                                      std::int64_t minimum = 1);

// As parse_size, and rewrites the value in canonical form.
std::int64_t read_size(Keys& keys, const std::string& key);

// `count` numbers with commas between them, or one or half of them, which repeat. `form` shows the long form.
std::vector<std::int64_t> read_list(Keys& keys, const std::string& key, std::size_t count,
                                    std::int64_t minimum, const std::string& form);

// For an error in an expression that the user never saw, whose column would not help.
[[nodiscard]] std::string without_place(const InputError& error);

} // namespace ridgeline
