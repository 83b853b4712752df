#include "core/tuner/study/loop/failure_watch.h"

#include <fmt/core.h>

namespace ridgeline::study {

void FailureWatch::add(const Trial& trial) {
  if (trials_++ == 0) {
    status_ = trial.status;
    cause_ = trial.log.substr(0, trial.log.find('\n'));
  }
  alike_ += trial.status == status_ && status_ != Status::ok ? 1 : 0;
}

bool FailureWatch::hopeless() const {
  constexpr std::int64_t patience = 20;
  return trials_ >= patience && alike_ == trials_;
}

std::string FailureWatch::describe() const {
  const std::string who = trials_ == 1        ? "the only trial"
                          : alike_ == trials_ ? fmt::format("all {} trials", trials_)
                                              : fmt::format("none of {} trials was ok; the first", trials_);
  return fmt::format("{} ended in {}{}{}", who, to_string(status_), cause_.empty() ? "" : ": ", cause_);
}

} // namespace ridgeline::study
