// Runs one of a study's trials again and stores nothing, so that a profiler sees that kernel and little else.
#pragma once

#include "core/tuner/study/study.h"

namespace ridgeline::study {

struct Rerun {
  store::StudyId study = 0;
  std::optional<std::int64_t> trial; // The best by default.
  int calls = 20;
  bool reads_counters = false;
};

// The trial as it went this time, under its old number; nothing if it was stopped. Each call is a sample of
// its own. Throws InputError, or WorkError if the device cannot be set up.
[[nodiscard]] std::optional<Trial> rerun(store::Library& library, const Rerun& order,
                                         const std::stop_token& stop);

} // namespace ridgeline::study
