// How values that are not one number or one text sit in a column. Stored libraries depend on these forms.
#pragma once

#include "core/space/narrowing.h"

#include <map>
#include <optional>

namespace ridgeline::store {

// Each `decode` gives nothing if the column is damaged.

[[nodiscard]] std::string encode_knobs(const std::vector<Knob>& knobs);
[[nodiscard]] std::optional<std::vector<Knob>> decode_knobs(const std::string& text);

[[nodiscard]] std::string encode_config(const Config& config);
[[nodiscard]] std::optional<Config> decode_config(const std::string& text, const std::vector<Knob>& knobs);

[[nodiscard]] std::string encode_narrowing(const Narrowing& narrowing);
[[nodiscard]] std::optional<Narrowing> decode_narrowing(const std::string& text,
                                                        const std::vector<Knob>& knobs);

[[nodiscard]] std::string encode_options(const std::map<std::string, std::string>& options);
[[nodiscard]] std::optional<std::map<std::string, std::string>> decode_options(const std::string& text);

[[nodiscard]] std::string encode_tags(const std::vector<std::string>& tags);
[[nodiscard]] std::vector<std::string> decode_tags(const std::string& text);

[[nodiscard]] std::string encode_samples(const std::vector<double>& samples);
[[nodiscard]] std::optional<std::vector<double>> decode_samples(const std::string& bytes);

// No metrics are stored as NULL.
[[nodiscard]] std::optional<std::string> encode_metrics(const std::map<std::string, double>& metrics);
[[nodiscard]] std::optional<std::map<std::string, double>> decode_metrics(const std::string& text);

} // namespace ridgeline::store
