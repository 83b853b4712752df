#include "core/space/trial/trial.h"

namespace ridgeline {

const char* to_string(Status status) {
  constexpr std::array names{"ok",        "invalid",     "build_error", "build_timeout",
                             "run_error", "run_timeout", "wrong_answer"};
  return names.at(static_cast<std::size_t>(status));
}

std::optional<Status> parse_status(std::string_view name) {
  for (const Status status : all_statuses) {
    if (name == to_string(status)) {
      return status;
    }
  }
  return std::nullopt;
}

std::optional<double> Trial::relative_error() const {
  const auto found = metrics.find(relative_error_metric);
  return found == metrics.end() ? std::nullopt : std::optional(found->second);
}

void Trial::rescale(double factor) {
  time_s *= factor;
  ci_s *= factor;
  if (const auto energy = metrics.find("energy_j"); energy != metrics.end()) {
    energy->second *= factor;
  }
}

double Trial::cost() const {
  const auto found = metrics.find("cost");
  return found == metrics.end() ? time_s : found->second;
}

} // namespace ridgeline
