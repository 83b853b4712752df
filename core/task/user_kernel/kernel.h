// A kernel's source with all that is needed to tune it. Comment lines, a T1 file and a bandwidth sweep each
// give one. Its functions take a config of `space`, and throw InputError where a formula has no fit value.
#pragma once

#include "core/space/formula.h"
#include "core/space/space.h"
#include "core/space/trial/source_file.h"
#include "core/space/trial/test_data.h"
#include "core/space/trial/unit.h"

namespace ridgeline {

class MemoryFile;
class TemporaryFolder;

// In C and C++ the function is called once for each of grid[0] parts, shared among block[0] threads, and the
// macro RIDGELINE_PART is the number of the part.
struct Geometry {
  Extent grid{1, 1, 1}; // Blocks, in every language.
  Extent block{1, 1, 1};
  std::int64_t shared_bytes = 0;
};

// A function of the source, and how to start it.
struct Call {
  // It may have template arguments: "stencil<TILE, 4>". A knob that is named there is passed there, and is no
  // macro.
  std::string name;
  int line = 1; // Of the source, at which to report a function that is missing or takes other parameters.
  std::function<Geometry(const Config&)> geometry;
};

struct Parameter {
  std::string name;
  Operand::Kind kind = Operand::Kind::buffer;
  int buffer = 0;                                  // A position among the buffers of `test_data`.
  Type type = Type::f32;                           // Of the buffer's elements, or of the scalar.
  std::function<long double(const Config&)> value; // Of a scalar; its type holds it.
};

// A figure of the user's, over the knobs, the constants and what is measured, such as time_s.
struct Metric {
  std::string name;
  std::string formula;
  Place place;
};

struct SourceKernel {
  Language language = Language::cuda;
  std::string path; // Of the source, as the compiler's messages name it. Absolute, if it is a file.
  std::string source;
  std::string fingerprint;                // Of the source and its description.
  Space space{{}};                        // Each knob is a macro, unless it is a template argument.
  Config usual;                           // The default config. It is valid, and is tried first.
  std::map<std::string, Datum> constants; // For the metrics' formulas.
  std::vector<std::pair<std::string, std::string>> macros; // Besides the knobs.
  std::vector<std::string> flags;                          // For the compiler, include paths too.

  Call call;
  // It takes the same parameters, and is built with the default config. With none, `call` with the default
  // config gives the answer of each output that has no file of its own.
  std::optional<Call> reference;
  std::vector<Parameter> parameters;
  TestData test_data;
  std::function<Copy(const Config&)> copy; // Set only where a transfer is timed in place of `call`.

  std::optional<double> flops;
  std::function<double(const Config&)> bytes; // That a call moves; may be empty.
  std::vector<Metric> metrics;
  std::vector<std::shared_ptr<const MemoryFile>> files; // Those of `test_data` that formulas have filled.

  std::vector<SourceFile> sources; // Every file that it was read from; none for a sweep.
  // Set if it was read from a study's copy of those, for which this folder stands for "/". The data in that
  // copy is zeros, so the kernel may be built but not run.
  std::shared_ptr<const TemporaryFolder> restored;
  // What is built in place of `source`, whose #include lines may name the originals by their full paths.
  std::optional<std::string> restored_source;
};

// A knob's or a constant's value, as a macro has it.
[[nodiscard]] std::string source_text(const Value& value);

// The macros that a config stands for, each with its text: those of the description, then the knobs that are
// no template arguments.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> macros_of(const SourceKernel& kernel,
                                                                         const Config& config);
// The call's name, with the config's values for its template arguments.
[[nodiscard]] std::string name_of(const SourceKernel& kernel, const Call& call, const Config& config);

} // namespace ridgeline
