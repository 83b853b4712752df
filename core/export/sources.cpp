#include "core/export/sources.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/export/embedded.h"
#include "core/export/fields.h"
#include "core/export/names.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace ridgeline::exporting {

Sources make_sources(const Kernel& kernel, const std::string& name, const std::vector<std::string>& keys) {
  const store::Study& study = kernel.study;
  const std::string& isa = kernel.artefact.isa;
  constexpr std::array known{"sse2", "avx2", "avx2_vnni", "avx512", "avx512_vnni", "avx512_bf16"};
  if (std::ranges::find(known, isa) == known.end()) {
    throw InputError(fmt::format("study {} has a kernel for '{}', which this release cannot export", study.id,
                                 comment_text(isa)));
  }
  Fields fields = interface_fields(kernel, name);
  fields["ISA"] = isa;
  fields["NEEDS"] = "a processor with " + isa;
  fields["KEYS"] = keys.empty() ? "" : join(keys, ", ") + ",";
  fields["DEVICE"] = comment_text(fmt::format("{}; {}; {} thread{}", study.device_model, isa,
                                              study.target.threads, study.target.threads == 1 ? "" : "s"));
  return {.header = fill(embedded::header_template, fields),
          .wrapper = fill(embedded::wrapper_template, fields),
          .cmake = fill(embedded::cmake_template, fields),
          .python = fill(embedded::python_template, fields)};
}

} // namespace ridgeline::exporting
