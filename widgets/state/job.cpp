#include "widgets/state/job.h"

namespace ridgeline::widgets {

Job::Job() {
  pool_.setMaxThreadCount(1);
}

Job::~Job() {
  pool_.clear();
  pool_.waitForDone();
}

void Job::cancel() {
  pool_.clear();
  ++latest_;
  busy_ = false;
}

void Job::start(std::function<Finish()> work, Failed failed) {
  cancel();
  busy_ = true;
  pool_.start([this, work = std::move(work), failed = std::move(failed), number = latest_] {
    Finish finish;
    try {
      finish = work();
    } catch (const std::exception& error) {
      finish = [failed, message = std::string(error.what())] { failed(message); };
    }
    QMetaObject::invokeMethod(this, [this, finish, number] {
      if (number == latest_) {
        busy_ = false;
        finish();
      }
    });
  });
}

} // namespace ridgeline::widgets
