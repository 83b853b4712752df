#include "core/space/trial/accuracy.h"

#include <fmt/core.h>

namespace ridgeline {

Accuracy accuracy_named(std::string_view name) {
  return name == "fast" ? Accuracy::fast : Accuracy::standard;
}

std::string format_error(double relative_error) {
  return relative_error == 0 ? "0" : fmt::format("{:.1e}", relative_error);
}

std::string accuracy_text(Accuracy accuracy, std::optional<double> relative_error) {
  const char* rule = accuracy == Accuracy::fast
                         ? "--accuracy fast, so a huge input or a NaN can spoil other outputs"
                         : "as accurate as the plain formula";
  return relative_error
             ? fmt::format("{} (relative L2, on the test data); {}", format_error(*relative_error), rule)
             : rule;
}

} // namespace ridgeline
