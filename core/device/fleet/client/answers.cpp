#include "core/device/fleet/client/answers.h"

#include <algorithm>
#include <cmath>

namespace ridgeline::fleet {
namespace {

bool is_time(double time_s, double ci_s) {
  return time_s > 0 && std::isfinite(time_s) && std::isfinite(ci_s);
}

} // namespace

Calibration sound(Calibration calibration) {
  const auto is_sample = [](double time_s) { return is_time(time_s, 0); };
  const bool is_sound = std::ranges::all_of(calibration.best_samples_s, is_sample) &&
                        std::ranges::all_of(calibration.settled_samples_s, is_sample) &&
                        is_time(calibration.vendor_time_s.value_or(1), calibration.vendor_ci_s) &&
                        std::isfinite(calibration.peak_gflops + calibration.whole_check_s);
  return is_sound ? std::move(calibration) : Calibration();
}

void add_answer(Trial& trial, Report answer) {
  Trial& theirs = answer.trial;
  if (answer.kind != Report::Kind::done) {
    theirs = {.status = Status::run_error, .log = std::move(answer.text)};
  } else if (std::ranges::count(all_statuses, theirs.status) == 0 ||
             (theirs.status == Status::ok && !is_time(theirs.time_s, theirs.ci_s))) {
    theirs = {.status = Status::run_error, .log = "the worker's answer is damaged"};
  }
  theirs.config = std::move(trial.config);
  theirs.worker = std::move(answer.worker);
  theirs.metrics.merge(trial.metrics);
  theirs.phases.build_s += trial.phases.build_s;
  trial = std::move(theirs);
}

measure::RaceReply race_reply(const Report& answer, std::size_t entrants) {
  measure::RaceReply reply = answer.race;
  reply.calibration = sound(reply.calibration);
  std::erase_if(reply.placings, [&](const measure::Placing& placing) {
    return placing.image >= entrants || !is_time(placing.time_s, placing.ci_s);
  });
  std::erase_if(reply.rejections,
                [&](const measure::Rejection& rejection) { return rejection.image >= entrants; });
  return reply;
}

} // namespace ridgeline::fleet
