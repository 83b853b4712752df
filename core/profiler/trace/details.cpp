#include "core/profiler/trace/details.h"

#include "core/base/text.h"
#include "core/profiler/trace/loose_json.h"

#include <fmt/ranges.h>

namespace ridgeline::trace {

std::string kernel_detail(const KernelLaunch& launch) {
  return fmt::format(R"({{"grid":{},"block":{},"registers per thread":{},"shared memory":{}{}}})",
                     launch.grid, launch.block, launch.registers, launch.shared_bytes,
                     launch.in_graph ? R"(,"in a graph":true)" : "");
}

std::string copy_detail(std::int64_t bytes, const char* from, const char* to) {
  return fmt::format(R"({{"bytes":{},"from":"{}","to":"{}"}})", bytes, from, to);
}

std::string memset_detail(std::int64_t bytes, std::int64_t value) {
  return fmt::format(R"({{"bytes":{},"value":{}}})", bytes, value);
}

std::string annotation_detail(const Annotation& annotation) {
  std::string text;
  if (annotation.colour) {
    text += fmt::format(R"(,"color":"#{:06x}")", *annotation.colour & 0xffffff);
  }
  if (!annotation.category.empty()) {
    text += ",\"category\":" + json_text(annotation.category);
  }
  if (!annotation.payload.empty()) {
    text += ",\"payload\":" +
            (parse_real(annotation.payload) ? annotation.payload : json_text(annotation.payload));
  }
  return text.empty() ? text : "{" + text.substr(1) + "}";
}

} // namespace ridgeline::trace
