// The JSON that only the command line prints; core/export/json.h has that of studies. Scripts rely on these
// fields: add to them freely, and rename none.
#pragma once

#include "core/measure/devices.h"
#include "core/task/catalogue.h"

#include <filesystem>

namespace ridgeline::cli {

[[nodiscard]] std::string devices_json(const std::vector<measure::DeviceInfo>& devices);
[[nodiscard]] std::string operators_json(const std::vector<Operator>& operators);
[[nodiscard]] std::string export_json(std::int64_t study, const std::string& format,
                                      const std::vector<std::filesystem::path>& files);

} // namespace ridgeline::cli
