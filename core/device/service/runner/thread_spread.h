// Linux may wake a thread on its waker's core and leave it there for milliseconds while another core idles.
// Our own pool steps aside by itself. A vendor library's does not, and would then be timed at up to fifty
// times its real figure, so its threads are kept off the caller's core while it runs.
#pragma once

#include <sched.h>

namespace ridgeline::measure {

// While one lives, this thread stays on its core, and the process's other threads stay off that core.
class ThreadSpread {
public:
  ThreadSpread();
  ThreadSpread(const ThreadSpread&) = delete;
  ThreadSpread& operator=(const ThreadSpread&) = delete;
  ~ThreadSpread();

private:
  cpu_set_t allowed_{};
  bool applied_ = false;
};

} // namespace ridgeline::measure
