// A saved cost model, as one JSON object. It holds the trees themselves, so it needs no XGBoost to be used.
#pragma once

#include "core/tuner/search/models/cost_model.h"

#include <filesystem>

namespace ridgeline::search {

[[nodiscard]] std::string model_text(const CostModel& model);
// Every node of what it gives is safe to walk. Throws InputError, naming the file and the fault.
[[nodiscard]] CostModel read_model(const std::filesystem::path& path);

} // namespace ridgeline::search
