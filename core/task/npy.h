// Reads and writes the header of a NumPy .npy file. The elements stay in the file until a runner needs them.
#pragma once

#include "core/space/trial/test_data.h"

#include <filesystem>

namespace ridgeline {

struct NpyHeader {
  std::int64_t bytes = 0; // The elements follow.
  std::vector<std::int64_t> shape;
  std::int64_t count = 1;
  std::optional<Type> type; // Empty unless it is a little-endian whole or real number.
  bool is_fortran = false;
};

// `start` holds the whole header at least. Throws InputError, whose message starts with `name`.
[[nodiscard]] NpyHeader read_npy_header(std::string_view start, const std::string& name);

// What comes before the elements of an array in C order.
[[nodiscard]] std::string npy_header(Type type, const std::vector<std::int64_t>& shape);

struct NpyFile {
  Type type = Type::f32;
  std::int64_t count = 0;
  DataFile data;
};

// Throws InputError unless the file holds all of a little-endian array of numbers in C order.
[[nodiscard]] NpyFile read_npy(const std::filesystem::path& path);

} // namespace ridgeline
