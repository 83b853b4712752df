#include "core/tuner/study/loop/pause.h"

#include "core/base/clock.h"

#include <thread>

namespace ridgeline::study {

double sit_out_pause(store::Library& library, store::Study& study, const std::stop_token& stop,
                     const std::function<void()>& save) {
  study.state = store::State::paused;
  save();
  const double start_s = now_s();
  while (!stop.stop_requested() && library.request(study.id) == store::Request::pause) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  study.state = store::State::running;
  return now_s() - start_s;
}

} // namespace ridgeline::study
