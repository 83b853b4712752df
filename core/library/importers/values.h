// What the readers of tuning results share: knobs' values, samples and units.
#pragma once

#include "core/base/files/json_reader.h"
#include "core/space/trial/trial.h"

namespace ridgeline::importers {

// Python takes 2 and 2.0 for one value, so they are one here. A tuple or None becomes its text.
[[nodiscard]] Value value_of(const Json& json);
// Numbers ascending, then false and true, then texts as they came. Gives each old position's new one.
std::vector<std::uint32_t> put_in_order(Knob& knob);

// The numbers in a list, each times `scale`.
[[nodiscard]] std::vector<double> scaled_numbers(const Json& list, double scale);
// Sets the interval from the samples. Some files had their times replaced by another tool's, so samples that
// belie the time are dropped.
void settle_samples(Trial& trial);

// The status that Ridgeline wrote beside a failure of another tuner's format, else `otherwise`.
[[nodiscard]] Status failure_of(const Json& entry, Status otherwise);

// For a plain word such as "ms" or "seconds".
[[nodiscard]] std::optional<double> seconds_in(std::string_view unit);
[[nodiscard]] bool is_among(std::string_view word, std::initializer_list<std::string_view> known);
// In lower case, with no padding.
[[nodiscard]] std::string plain_word(std::string_view text);

} // namespace ridgeline::importers
