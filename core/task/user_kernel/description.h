// What the readers of a kernel's description share: turning a user's words and formulas into checked parts of
// a Kernel. Each function throws InputError at the place that it is given, or at its formula's.
#pragma once

#include "core/task/user_kernel/kernel.h"

#include <filesystem>

namespace ridgeline {

// New values for a description's constants, from the key=value words after the file's name.
using Overrides = std::map<std::string, std::string>;

// Null, or SourceKernel::restored.
using Root = std::shared_ptr<const TemporaryFolder>;

// The file or folder that a description in `folder` calls `name`.
[[nodiscard]] std::filesystem::path locate(const Root& root, const std::filesystem::path& folder,
                                           const std::filesystem::path& name);

// With no byte-order mark, and every line ended by a bare line feed.
[[nodiscard]] std::string read_source(const std::filesystem::path& path);

// Knobs and macros become source text, so a name must be an identifier, and a value must stay on its line.
void check_name(const std::string& name, const Place& place);
void check_macro(const std::string& name, const Value& value, const Place& place);
// A function's name, which may have a namespace and template arguments.
void check_function(const std::string& name, const Place& place);

// Drops repeats, and sorts numbers.
[[nodiscard]] Knob tidy_knob(std::string name, const std::vector<Value>& values);
// The valid config that is nearest to `wanted`.
[[nodiscard]] Config nearest_valid(const Space& space, const Config& wanted);

[[nodiscard]] long double number_in(const Datum& datum, const Place& place);
// A whole number from `minimum` up. `what` names it in a message.
[[nodiscard]] std::int64_t count_in(const Datum& datum, const Place& place, std::string_view what,
                                    std::int64_t minimum = 1);
[[nodiscard]] long double element_in(const Datum& datum, const Place& place, Type type);

// Takes the constant's override out of `overrides`, if it has one, and gives that or else `usual`.
[[nodiscard]] Datum overridden(Overrides& overrides, const std::string& name, const Datum& usual);
// Refuses the overrides that no constant took.
void check_none_left(const Overrides& overrides, const SourceKernel& kernel, const std::string& file);

// Works out the default config's launch and scalars, holds the calls against the source, and sets the
// fingerprint and the sources. `description` is any text of it that is not in the source.
void finish(SourceKernel& kernel, const Place& call, const Place& reference, std::string_view description);

[[nodiscard]] std::string fingerprint_of(std::string_view text);

} // namespace ridgeline
