// Gives a buffer the content that a description asks for. Each function throws InputError at `place`.
#pragma once

#include "core/task/user_kernel/kernel.h"

#include <filesystem>

namespace ridgeline {

// From -1 to 1 for real numbers, and from 0 to 100 for whole ones, unless there is a range.
void fill_at_random(Buffer& buffer, const std::optional<std::pair<long double, long double>>& range,
                    const Place& place);

// The formula gives one value for all elements, a list of them all, or each from its index `i`.
void fill_by_formula(SourceKernel& kernel, Buffer& buffer, std::string_view formula, const Place& place);
// The same elements, always as a file. The kernel keeps it open.
[[nodiscard]] DataFile file_by_formula(SourceKernel& kernel, const Buffer& buffer, std::string_view formula,
                                       const Place& place);

// A .npy file of the buffer's type and count, or if `raw`, one that may also hold just the elements. A buffer
// with no count takes the file's.
[[nodiscard]] DataFile open_data(Buffer& buffer, const std::filesystem::path& path, const Place& place,
                                 bool raw = false);

} // namespace ridgeline
