#include "core/device/backend/cpu/counters.h"

#include <cerrno>
#include <cstring>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace ridgeline::cpu {
namespace {

// What `read` gives with the format that is asked for below.
struct Tally {
  std::uint64_t events = 0;
  std::uint64_t enabled_ns = 0;
  std::uint64_t running_ns = 0;
};

Descriptor open_event(const CounterEvent& event) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = event.type;
  attributes.config = event.config;
  attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  attributes.disabled = 1;
  attributes.inherit = 1;
  attributes.exclude_kernel = 1;
  attributes.exclude_hv = 1;
  return Descriptor(
      static_cast<int>(syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC)));
}

Tally read_tally(const Descriptor& counter) {
  Tally tally;
  return read(counter.get(), &tally, sizeof tally) == sizeof tally ? tally : Tally();
}

constexpr std::uint64_t l1_reads(std::uint64_t result) {
  return PERF_COUNT_HW_CACHE_L1D | PERF_COUNT_HW_CACHE_OP_READ << 8 | result << 16;
}

} // namespace

const std::vector<CounterEvent>& hardware_events() {
  static const std::vector<CounterEvent> events{
      {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
      {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
      {"branch_misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
      {"cache_misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
      {"l1_misses", PERF_TYPE_HW_CACHE, l1_reads(PERF_COUNT_HW_CACHE_RESULT_MISS)},
  };
  return events;
}

std::optional<std::string> why_no_counters() {
  if (open_event(hardware_events().front())) {
    return std::nullopt;
  }
  switch (errno) {
  case EACCES:
  case EPERM:
    return "this process may not read the hardware counters; set kernel.perf_event_paranoid to 2 or less, "
           "and in a container allow perf_event_open";
  case ENOENT:
  case ENODEV:
  case EOPNOTSUPP:
    return "this machine has no hardware counters, as most virtual machines have none";
  default:
    return std::string("the hardware counters cannot be opened: ") + std::strerror(errno);
  }
}

Counters::Counters(const std::vector<CounterEvent>& events) {
  for (const CounterEvent& event : events) {
    if (Descriptor counter = open_event(event)) {
      open_.emplace_back(event.name, std::move(counter));
    }
  }
}

std::map<std::string, double> Counters::count(const std::function<void()>& work) const {
  std::vector<Tally> before;
  for (const auto& [name, counter] : open_) {
    before.push_back(read_tally(counter));
  }
  const auto set_all = [&](unsigned long request) {
    for (const auto& [name, counter] : open_) {
      ioctl(counter.get(), request, 0);
    }
  };
  set_all(PERF_EVENT_IOC_ENABLE);
  work();
  set_all(PERF_EVENT_IOC_DISABLE);

  std::map<std::string, double> counts;
  for (std::size_t i = 0; i < open_.size(); ++i) {
    if (const Tally after = read_tally(open_[i].second); after.running_ns > before[i].running_ns) {
      counts[open_[i].first] = static_cast<double>(after.events - before[i].events) *
                               static_cast<double>(after.enabled_ns - before[i].enabled_ns) /
                               static_cast<double>(after.running_ns - before[i].running_ns);
    }
  }
  return counts;
}

} // namespace ridgeline::cpu
