// The text files of an exported library, filled in from the templates.
#pragma once

#include "core/export/code/fields.h"

namespace ridgeline::exporting {

struct Sources {
  std::string header;
  std::string wrapper; // Defines rl_export_create, rl_export_run and rl_export_destroy.
  std::string cmake;
  std::string python;
};

// Throws InputError unless this release knows the instruction set, whose name becomes part of the C source.
void check_isa(const store::Study& study, const std::string& isa);
// All that the templates of one kernel's library need.
[[nodiscard]] Fields library_fields(const ExportedKernel& kernel, const std::string& name);

// `name` has passed check_export_name. `keys` are the numbers that pick the kernel, in a library of several.
[[nodiscard]] Sources make_sources(const ExportedKernel& kernel, const std::string& name,
                                   const std::vector<std::string>& keys = {});

} // namespace ridgeline::exporting
