// Gives a user's buffer its declared content. A sweep's buffer is a gigabyte, so this uses every core.
#pragma once

#include "core/space/trial/test_data.h"

#include <span>

namespace ridgeline::measure {

// The same seed gives the same values on any number of cores. Both throw InputError if a file is short.
void fill_buffer(const Buffer& buffer, std::uint64_t seed, std::span<char> data);
void read_data(const DataFile& file, std::span<char> data);

} // namespace ridgeline::measure
