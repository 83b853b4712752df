#include "core/export/code/sources.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/export/code/fields.h"
#include "core/export/embedded.h"
#include "core/export/names.h"
#include "core/space/trial/isa.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::exporting {

void check_isa(const store::Study& study, const std::string& isa) {
  if (std::ranges::count(all_isas(), isa, &Isa::name) == 0) {
    throw InputError(fmt::format("study {} has a kernel for '{}', which this release cannot export", study.id,
                                 comment_text(isa)));
  }
}

Fields library_fields(const ExportedKernel& kernel, const std::string& name) {
  const store::Study& study = kernel.study;
  const std::string& isa = kernel.artefact.isa;
  check_isa(study, isa);
  Fields fields = interface_fields(kernel, name);
  fields["ISA"] = isa;
  fields["NEEDS"] = "a CPU with " + isa;
  fields["KEYS"] = fields["RUN_NOTE"] = "";
  fields["DEVICE"] = comment_text(fmt::format("{}; {}; {} thread{}", study.device_model, isa,
                                              study.target.threads, study.target.threads == 1 ? "" : "s"));
  return fields;
}

Sources make_sources(const ExportedKernel& kernel, const std::string& name,
                     const std::vector<std::string>& keys) {
  Fields fields = library_fields(kernel, name);
  fields["KEYS"] = keys.empty() ? "" : join(keys, ", ") + ",";
  return {.header = fill(embedded::header_template, fields),
          .wrapper = fill(embedded::wrapper_template, fields),
          .cmake = fill(embedded::cmake_template, fields),
          .python = fill(embedded::python_template, fields)};
}

} // namespace ridgeline::exporting
