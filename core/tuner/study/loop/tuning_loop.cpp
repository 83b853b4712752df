#include "core/tuner/study/loop/tuning_loop.h"

#include "core/base/clock.h"
#include "core/base/error.h"

#include <thread>

namespace ridgeline::study {

TuningLoop::TuningLoop(store::Library& library, store::Study study, double began_s, std::stop_token stop)
    : library_(library), study_(std::move(study)), spent_before_s_(study_.wall_s), stop_(std::move(stop)),
      origin_s_(began_s - study_.wall_s) {}

TuningLoop::~TuningLoop() {
  if (!has_ended_) {
    library_.release(study_.id);
  }
}

store::Study TuningLoop::run() {
  Ending ending;
  try {
    ending = tune();
    if (stop_.stop_requested()) {
      ending = Ending::stopped();
    }
  } catch (const WorkError& error) {
    ending = {store::State::failed, error.what()};
  }
  study_.state = ending.state;
  study_.message = ending.message;
  save();
  has_ended_ = true;
  return study_;
}

Ending TuningLoop::search() {
  while (!stop_.stop_requested()) {
    const store::Steering steering = library_.steering(study_.id);
    take_budget(steering);
    if (const auto ending = reason_to_end()) {
      return *ending;
    }
    if (steering.request == store::Request::stop) {
      break;
    }
    if (steering.request == store::Request::pause && !has_work_under_way()) {
      pause();
    } else if (const auto ending = step(steering)) {
      return *ending;
    }
  }
  return Ending::stopped();
}

bool TuningLoop::take_budget(const store::Steering& steering) {
  if (!steering.more.trials && !steering.more.time_s) {
    return false;
  }
  const store::Budget more = library_.take_budget(study_.id);
  store::Budget& budget = study_.budget;
  if (budget.trials) {
    *budget.trials += std::min(more.trials.value_or(0), INT64_MAX - *budget.trials);
  }
  if (budget.time_s) {
    *budget.time_s += more.time_s.value_or(0);
  }
  save();
  return true;
}

void TuningLoop::save() {
  study_.wall_s = wall_s();
  write();
}

double TuningLoop::wall_s() const {
  return now_s() - origin_s_;
}

bool TuningLoop::is_asked_to_stop() const {
  return stop_.stop_requested() || library_.request(study_.id) == store::Request::stop;
}

void TuningLoop::pause() {
  study_.state = store::State::paused;
  save();
  const double start_s = now_s();
  while (!stop_.stop_requested() && library_.request(study_.id) == store::Request::pause) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  origin_s_ += now_s() - start_s;
  study_.state = store::State::running;
  save();
}

} // namespace ridgeline::study
