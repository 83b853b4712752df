// `devices`: where a study can run, and why it cannot run elsewhere.
#pragma once

#include "core/device/measure/devices.h"

namespace ridgeline::cli {

void print_survey(const measure::Survey& survey);

} // namespace ridgeline::cli
