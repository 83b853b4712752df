#include "core/device/service/runner/thread_spread.h"

#include <filesystem>
#include <string>
#include <unistd.h>

namespace ridgeline::measure {
namespace {

// A thread that cannot be moved is only timed less well, so errors are ignored.
void confine(const cpu_set_t& caller, const cpu_set_t& others) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc/self/task", error), end; !error && entry != end;
       entry.increment(error)) {
    const pid_t thread = std::stoi(entry->path().filename().string());
    sched_setaffinity(thread, sizeof(cpu_set_t), thread == gettid() ? &caller : &others);
  }
}

} // namespace

ThreadSpread::ThreadSpread() {
  const int core = sched_getcpu();
  applied_ = core >= 0 && core < CPU_SETSIZE && sched_getaffinity(0, sizeof allowed_, &allowed_) == 0 &&
             CPU_COUNT(&allowed_) > 1;
  if (applied_) {
    cpu_set_t caller{};
    cpu_set_t others = allowed_;
    CPU_SET(core, &caller);
    CPU_CLR(core, &others);
    confine(caller, others);
  }
}

ThreadSpread::~ThreadSpread() {
  if (applied_) {
    confine(allowed_, allowed_);
  }
}

} // namespace ridgeline::measure
