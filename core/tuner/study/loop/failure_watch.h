// Notices a study that cannot work at all, such as one on a machine with no linker, so that it stops early
// and says why.
#pragma once

#include "core/space/trial/trial.h"

namespace ridgeline::study {

class FailureWatch {
public:
  void add(const Trial& trial);

  // The first 20 trials have all failed with one status.
  [[nodiscard]] bool hopeless() const;
  // For a study with trials but no ok one: "all 20 trials ended in build_error: cannot start ld".
  [[nodiscard]] std::string describe() const;

private:
  std::int64_t trials_ = 0;
  std::int64_t alike_ = 0; // Trials that failed as the first did.
  Status status_ = Status::ok;
  std::string cause_;
};

} // namespace ridgeline::study
