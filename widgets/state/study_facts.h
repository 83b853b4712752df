// What several views need to know or say of a study, worked out in one place.
#pragma once

#include "widgets/state/gauge.h"

namespace ridgeline::widgets {

// A study that waits in the window's queue is not in the library yet. It stands in the list under a negative
// id, as `running` while it waits, or as `failed` if it was refused.
[[nodiscard]] inline bool is_stored(const store::Study& study) {
  return study.id > 0;
}

// Some process holds it.
[[nodiscard]] inline bool is_active(const store::Study& study) {
  return is_stored(study) && is_live(study.state);
}

// It has a limit that can be raised while it runs.
[[nodiscard]] inline bool takes_budget_at_once(const store::Study& study) {
  return is_active(study) && (study.budget.trials || study.budget.time_s);
}

// It holds all of a recorded file, so there is nothing left to search.
[[nodiscard]] bool is_import(const store::Study& study);

// Its task is a user's kernel, in a file that may have changed or gone since.
[[nodiscard]] inline bool has_source(const store::Study& study) {
  return study.kind() == store::Kind::user_kernel;
}

[[nodiscard]] inline bool has_gflops(const store::Study& study) {
  return study.flops.value_or(0) > 0;
}

// A network and a range each have a view that takes the whole page. This names it; empty for another study.
[[nodiscard]] inline const char* whole_view_of(const store::Study& study) {
  return study.is_network() ? "network" : study.is_range() ? "range" : "";
}

[[nodiscard]] inline bool is_whole_view(std::string_view name) {
  return name == "network" || name == "range";
}

// "running", or "queued" for one that waits.
[[nodiscard]] std::string state_word(const store::Study& study);
// "#3 ga"
[[nodiscard]] std::string short_name(const store::Study& study);
// "2 threads"
[[nodiscard]] std::string count_of(std::int64_t count, const std::string& thing);
// "4,362", "about 3.10 million"
[[nodiscard]] std::string describe_size(const SpaceSize& size);
// Until the first of its budgets runs out, at its rate so far.
[[nodiscard]] std::optional<double> time_left_s(const store::Study& study);

} // namespace ridgeline::widgets
