#include "widgets/state/pacer.h"

#include "core/base/clock.h"
#include "core/device/measure/workers/device_lock.h"

#include <QObject>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace ridgeline::widgets {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr double longest_turn_s = 0.25;
// Turns come less often when they cost more, so that they take about 2% of a study's time.
constexpr double rest_per_turn = 50;
constexpr double min_rest_s = 0.25;
constexpr double max_rest_s = 1;

void hold_for_events(const Turn& turn, QObject* context, int hops) {
  if (turn && hops > 0) {
    QMetaObject::invokeMethod(
        context, [turn, context, hops] { hold_for_events(turn, context, hops - 1); }, Qt::QueuedConnection);
  }
}

} // namespace

void hold_until_repainted(const Turn& turn, QObject* context) {
  // A change reaches the screen through a layout, a scene update and a paint, each a posted event.
  hold_for_events(turn, context, 4);
}

struct Pacer::Shared {
  struct TurnEnd {
    std::mutex mutex;
    std::condition_variable signal;
    bool reached = false;
  };

  measure::DeviceLock device{"cpu"};
  std::mutex mutex;
  std::condition_variable closing;
  std::function<void(Turn)> begin; // Empty once the pacer is gone.

  // Gives false if the pacer is gone.
  bool rest(double time_s) {
    std::unique_lock lock(mutex);
    return !closing.wait_for(lock, Seconds(time_s), [this] { return !begin; });
  }

  // Gives how long the device was held.
  double give_turn() {
    device.lock_shared();
    const double start_s = now_s();
    const auto end = std::make_shared<TurnEnd>();
    {
      const Turn turn(end.get(), [end](void*) {
        const std::lock_guard lock(end->mutex);
        end->reached = true;
        end->signal.notify_one();
      });
      const std::lock_guard lock(mutex);
      if (begin) {
        begin(turn);
      }
    }
    std::unique_lock lock(end->mutex);
    end->signal.wait_for(lock, Seconds(longest_turn_s), [&end] { return end->reached; });
    device.unlock();
    return now_s() - start_s;
  }
};

Pacer::Pacer(std::function<void(Turn)> begin) : shared_(std::make_shared<Shared>()) {
  shared_->begin = std::move(begin);
  std::thread([shared = shared_] {
    for (double rest_s = min_rest_s; shared->rest(rest_s);) {
      rest_s = std::clamp(rest_per_turn * shared->give_turn(), min_rest_s, max_rest_s);
    }
  }).detach();
}

Pacer::~Pacer() {
  const std::lock_guard lock(shared_->mutex);
  shared_->begin = nullptr;
  shared_->closing.notify_one();
}

} // namespace ridgeline::widgets
