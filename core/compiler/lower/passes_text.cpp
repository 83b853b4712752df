#include "core/compiler/lower/passes_text.h"

#include "core/base/text.h"
#include "core/compiler/ir/print.h"

#include <fmt/core.h>

namespace ridgeline::lower {
namespace {

constexpr std::string_view pass_heading = "// ---- After ";
constexpr std::string_view no_change = ": no change";

} // namespace

std::string text_after_passes(const std::function<ir::Module(const Observer&)>& run) {
  std::string text;
  std::string last;
  std::ignore = run([&](const std::string& pass, const ir::Module& module) {
    const std::string now = to_string(module);
    text += fmt::format("{}{}{}{}\n", text.empty() ? "" : "\n", pass_heading, pass,
                        now == last ? std::string(no_change) : "\n\n" + now);
    last = now;
  });
  return text;
}

std::vector<PassText> split_passes(const std::string& listing) {
  std::vector<PassText> passes;
  for (const std::string& line : split(listing, '\n')) {
    if (!line.starts_with(pass_heading)) {
      passes.back().text +=
          passes.back().has_changed && !(line.empty() && passes.back().text.empty()) ? line + "\n" : "";
    } else if (line.ends_with(no_change)) {
      passes.push_back(
          {line.substr(pass_heading.size(), line.size() - pass_heading.size() - no_change.size()),
           passes.back().text, false});
    } else {
      passes.push_back({line.substr(pass_heading.size())});
    }
  }
  return passes;
}

} // namespace ridgeline::lower
