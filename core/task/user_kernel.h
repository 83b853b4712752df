// A kernel that the user wrote, with all that is needed to build, run and check it. docs/own-kernels.md
// describes the files that it is read from.
#pragma once

#include "core/space/space.h"
#include "core/task/launch.h"

#include <filesystem>
#include <map>

namespace ridgeline {

enum class Language : std::uint8_t { cuda, opencl, c, cpp };

enum class Element : std::uint8_t { i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64 };

struct KernelArgument {
  enum class Kind : std::uint8_t {
    scalar,
    input,
    output,
    symbol, // CUDA `__constant__` data, copied to the global of this name. It is no parameter.
  };
  enum class Fill : std::uint8_t { none, constant, random, file };

  std::string name;
  Kind kind = Kind::input;
  Element element = Element::f32;
  std::int64_t count = 1;
  // An output with none is poisoned before it is checked. One with a fill is restored before every call.
  Fill fill = Fill::none;
  double low = 0;  // The constant; or random values are from here up to, and without, `high`.
  double high = 1;
  std::filesystem::path file;     // A .npy file.
  std::filesystem::path expected; // A .npy file with an output's right answer; may be empty.
  std::string place;              // "stencil.cu:12", for messages.
};

struct UserKernel {
  std::filesystem::path path; // Of the source; absolute.
  std::string fingerprint;    // Changes with the source or its description.
  Language language = Language::c;
  std::string name;
  std::vector<KernelArgument> arguments;
  std::vector<std::string> flags; // For the compiler, with absolute include paths as "-I/…".
  // An element is right if it is within absolute + relative × |the reference's|.
  double absolute_tolerance = 0;
  double relative_tolerance = 0;
  std::optional<double> flops;
  std::optional<double> bytes;

  Space space{{}};
  Config defaults; // Valid, unless the space is empty.
  // The knobs as macros, a #line back to the user's file, and the source; with one launch and no scratch.
  // A C or C++ kernel's launch has only its entry and arguments. Throws InputError on a size that is not a
  // positive whole number.
  std::function<KernelText(const Config&)> text;
  // Gives the right answer for outputs with no `expected`: the reference kernel, in the same language and
  // with the same parameters, or else the default config.
  std::function<KernelText()> reference;
  bool has_own_reference = false;

  // The user's own figures for a trial, from its config and its time_s, energy_j and power_w as measured. One
  // that needs a missing measurement is left out.
  struct Metric {
    std::string name;
    bool higher_is_better = false;
    std::function<std::optional<double>(const Config&, const std::map<std::string, double>&)> of;
  };
  std::vector<Metric> metrics;
};

[[nodiscard]] const char* to_string(Language language);
[[nodiscard]] const char* to_string(Element element);
[[nodiscard]] int size_of(Element element);

// The bytes that an argument starts with; empty for an output with no fill. The same seed gives the same.
// Both throw InputError.
[[nodiscard]] std::string initial_bytes(const KernelArgument& argument, std::uint64_t seed);
[[nodiscard]] std::string expected_bytes(const KernelArgument& argument);

// Says where an output is first wrong, and in how many elements; nothing if it is right. Whole numbers must
// match exactly.
[[nodiscard]] std::optional<std::string> find_mismatch(const UserKernel& kernel, const KernelArgument& argument,
                                                       std::string_view got, std::string_view right);

} // namespace ridgeline
