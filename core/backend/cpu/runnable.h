// Something that computes a task's outputs from a fixed set of arguments: a built kernel or a vendor library.
#pragma once

namespace ridgeline::cpu {

class Runnable {
public:
  virtual ~Runnable() = default;

  virtual void run() = 0;
  // Returns once its threads will not compete with another's.
  virtual void rest() = 0;
  // Evicts whatever it keeps between calls, such as packed weights.
  virtual void flush_from_caches() {}
};

} // namespace ridgeline::cpu
