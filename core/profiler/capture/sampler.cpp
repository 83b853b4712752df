#include "core/profiler/capture/sampler.h"

#include <ctime>
#include <filesystem>
#include <fstream>
#include <unistd.h>

namespace ridgeline::capture {

// A process may end at any moment, so nothing here is an error.
void Sampler::sample(int process, std::int64_t time_ns) {
  const std::filesystem::path folder = "/proc/" + std::to_string(process);
  std::int64_t pages = 0;
  std::int64_t resident = 0;
  std::ifstream(folder / "statm") >> pages >> resident;
  clockid_t clock = 0;
  timespec used{};
  if (resident == 0 || clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &used) != 0) {
    return;
  }
  const std::uint32_t place = builder_.process(process);
  std::ifstream name(folder / "comm");
  std::getline(name, builder_.process_at(place).name);
  builder_.add_sample(builder_.counter(place, "Memory (MiB)"),
                      {time_ns, static_cast<double>(resident * sysconf(_SC_PAGESIZE)) * 0x1p-20});
  const std::int64_t used_ns = used.tv_sec * 1'000'000'000 + used.tv_nsec;
  if (const auto earlier = earlier_.find(process);
      earlier != earlier_.end() && used_ns >= earlier->second.second) {
    // A sample holds until the next, so the share goes at the start of the time that it is of.
    const auto [from_ns, before_ns] = earlier->second;
    builder_.add_sample(
        builder_.counter(place, "CPU (%)"),
        {from_ns, 100 * static_cast<double>(used_ns - before_ns) / static_cast<double>(time_ns - from_ns)});
  }
  earlier_[process] = {time_ns, used_ns};

  std::error_code error;
  for (std::filesystem::directory_iterator thread(folder / "task", error); !error && thread != end(thread);
       thread.increment(error)) {
    std::ifstream children(thread->path() / "children");
    for (int child = 0; children >> child;) {
      sample(child, time_ns);
    }
  }
}

} // namespace ridgeline::capture
