// Gives the window a few turns a second in which to read the library and repaint. Each turn holds the CPU's
// device lock, so it falls between the timed spans of any process. Waiting for that lock can take as long as
// a span, so it has a thread of its own, which nothing else ever waits for.
#pragma once

#include <functional>
#include <memory>

class QObject;

namespace ridgeline::widgets {

// A turn lasts until the last copy of this is gone, or a quarter of a second at most.
using Turn = std::shared_ptr<void>;

// Keeps the turn until what has just changed on the UI thread has reached the screen.
void hold_until_repainted(const Turn& turn, QObject* context);

class Pacer {
public:
  // `begin` is called on the pacer's thread, and must not wait. It is not called once the pacer is destroyed.
  explicit Pacer(std::function<void(Turn)> begin);
  Pacer(const Pacer&) = delete;
  Pacer& operator=(const Pacer&) = delete;
  ~Pacer();

private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

} // namespace ridgeline::widgets
