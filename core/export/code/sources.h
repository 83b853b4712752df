// The text files of an exported library, filled in from the templates.
#pragma once

#include "core/export/kernel.h"

namespace ridgeline::exporting {

struct Sources {
  std::string header;
  std::string wrapper; // Defines rl_export_create, rl_export_run and rl_export_destroy.
  std::string cmake;
  std::string python;
};

// `name` has passed check_export_name. `keys` are the numbers that pick the kernel, in a library of several.
[[nodiscard]] Sources make_sources(const ExportedKernel& kernel, const std::string& name,
                                   const std::vector<std::string>& keys = {});

} // namespace ridgeline::exporting
