// The data that a user's kernel runs on, and what its answer must be. It is the same for every config.
#pragma once

#include "core/base/type.h"

namespace ridgeline {

// Little-endian elements that start at `offset` in a file, such as after the header of a .npy.
struct DataFile {
  std::string path; // Absolute; empty for none.
  std::int64_t offset = 0;
};

struct Buffer {
  // `constant` is CUDA's __constant__ array of this name, which is no parameter.
  enum class Role : std::uint8_t { input, output, constant };
  // An output with no fill is poisoned before each check. One with a fill is restored before each call.
  enum class Fill : std::uint8_t { none, value, random, file };

  std::string name;
  Type type = Type::f32;
  std::int64_t count = 0;
  Role role = Role::input;
  Fill fill = Fill::random;
  // The value, in `low`; or the range of random ones, from `low` up to but not including `high`.
  long double low = -1;
  long double high = 1;
  DataFile file;
  DataFile expected;          // For an output. With none, the reference call gives the answer.
  bool is_range_open = false; // Its random values may be widened, since the user has stated no range.

  [[nodiscard]] std::int64_t bytes() const { return count * size_of(type); }
};

// An element may differ from the answer by absolute + relative × |answer|. Where one is not given, it follows
// from the type and the size of the answer's elements; whole numbers must then be equal.
struct Tolerance {
  std::optional<double> relative;
  std::optional<double> absolute;
};

struct TestData {
  std::vector<Buffer> buffers;
  Tolerance tolerance;
};

} // namespace ridgeline
