// Tells whether other work took a core from this process while it was being timed. The evidence is the
// kernel's own count of how long each thread waited to run. A neighbour that only shares a cache, or a core's
// other hardware thread, does not show here; study/best_time.h deals with those.
#pragma once

#include "core/base/files/file.h"

#include <ctime>
#include <vector>

namespace ridgeline::measure {

class DisturbanceWatch {
public:
  // Call it just before the timed calls.
  void begin();
  // Just after them. `takes_over` says that the calls do not wait for a thread that has lost its core, but do
  // its share, as our own thread pool does.
  [[nodiscard]] bool was_disturbed(bool takes_over);

private:
  struct Thread {
    int id = 0;
    Descriptor statistics;
    double ran_s = -1; // These three are totals since it started.
    double waited_s = 0;
    double waits = 0;
    double last_ran_s = 0; // The time at which `ran_s` was last seen to grow.
  };
  struct Change {
    double ran_s = 0;
    double waited_s = 0;
    double waits = 0;
  };

  static Change update(Thread& thread);

  std::vector<Thread> threads_;
  double start_s_ = 0;
};

// Limits the time that goes into taking disturbed samples again, so that a study goes on even if the machine
// is never quiet. It saves up a share of the time that passes.
class RetakeAllowance {
public:
  explicit RetakeAllowance(double now_s) : updated_s_(now_s) {}

  // Charges a disturbed sample that took `spent_s`, and gives whether there is time for another.
  [[nodiscard]] bool allows_another(double spent_s, double now_s);

private:
  double left_s_ = 1;
  double updated_s_;
};

} // namespace ridgeline::measure
