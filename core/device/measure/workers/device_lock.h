// Keeps Ridgeline's other work, in any of this user's processes, out of a timed span. A span holds the lock
// alone; builds and repaints share it. The kernel releases it when its holder dies.
#pragma once

#include "core/base/files/file.h"

#include <string>

namespace ridgeline::measure {

class DeviceLock {
public:
  // Where no lock file can be made, every call succeeds at once.
  explicit DeviceLock(const std::string& device);

  // None of these waits.
  [[nodiscard]] bool try_lock();
  [[nodiscard]] bool try_lock_shared();
  // Goes ahead without the lock after 15 seconds, since its holder may be a suspended window.
  void lock();
  // Waits until no span is being timed. Whoever waits gets in before the next span.
  void lock_shared();
  void unlock();
  void unlock_shared() { unlock(); }

private:
  Descriptor file_;
  Descriptor queue_; // Shared by those waiting in lock_shared, and tested by try_lock.
};

} // namespace ridgeline::measure
