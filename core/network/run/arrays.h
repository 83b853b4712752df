// A network's inputs and outputs as NumPy's .npy files.
#pragma once

#include "core/network/run/package.h"

#include <filesystem>

namespace ridgeline::network {

struct Inputs {
  std::vector<std::string> arrays; // The elements of each, in the frame's order.
  std::int64_t batch = 1;
};

// Each of `given` is NAME=FILE, or a file for the first input that has none. Both throw InputError.
[[nodiscard]] Inputs read_inputs(const Frame& frame, const std::vector<std::string>& given);
// To `path` itself if it ends in .npy, and else into that folder. Gives the files.
std::vector<std::filesystem::path> write_outputs(const std::filesystem::path& path, const Frame& frame,
                                                 std::int64_t batch, const std::vector<std::string>& arrays,
                                                 bool force);

} // namespace ridgeline::network
