// Something that computes a task's outputs from a fixed set of arguments: a built kernel or a vendor library,
// on any device.
#pragma once

#include "core/base/clock.h"
#include "core/base/error.h"

#include <cstdint>

namespace ridgeline {

// A config needs more than the device has. Its trial is `invalid`.
class OverLimit : public WorkError {
public:
  using WorkError::WorkError;
};

class Runnable {
public:
  virtual ~Runnable() = default;

  // Makes one call. On a GPU it only queues the call.
  virtual void run() = 0;
  // Makes so many calls, waits for them, and gives their time in all.
  virtual double time_s(std::int64_t calls) {
    const double start_s = now_s();
    for (std::int64_t call = 0; call < calls; ++call) {
      run();
    }
    return now_s() - start_s;
  }
  // Returns once its threads will not compete with another's.
  virtual void rest() {}
  // Makes again whatever it keeps of the constant inputs, which have changed.
  virtual void reload_constants() {}
  // Evicts whatever it keeps between calls, such as packed weights.
  virtual void flush_from_caches() {}
};

class Vendor : public Runnable {
public:
  [[nodiscard]] virtual std::string name() const = 0;
};

} // namespace ridgeline
