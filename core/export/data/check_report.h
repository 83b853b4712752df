// What `ridgeline check` found, for CI systems and for people.
#pragma once

#include "core/results/check.h"

namespace ridgeline::exporting {

[[nodiscard]] std::string junit_xml(const std::vector<results::Checked>& checks);
[[nodiscard]] std::string check_markdown(const std::vector<results::Checked>& checks, double tolerance);
[[nodiscard]] std::string check_json(const std::vector<results::Checked>& checks, double tolerance);
// "3 ok, 1 slower"
[[nodiscard]] std::string check_tally(const std::vector<results::Checked>& checks);

} // namespace ridgeline::exporting
