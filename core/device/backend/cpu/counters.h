// The CPU's own counts of what a kernel does, through perf_event_open. Only user-space code is counted,
// which needs no privileges on most systems.
#pragma once

#include "core/base/files/file.h"

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

namespace ridgeline::cpu {

struct CounterEvent {
  const char* name;   // As a trial's metric.
  std::uint32_t type; // These two are perf_event_attr's.
  std::uint64_t config;
};

// `cycles` first.
[[nodiscard]] const std::vector<CounterEvent>& hardware_events();
// Why this process cannot count cycles, and what would let it. Empty if it can.
[[nodiscard]] std::optional<std::string> why_no_counters();

class Counters {
public:
  // They follow this thread, and those that it starts from now on. An event that the machine lacks is left
  // out.
  explicit Counters(const std::vector<CounterEvent>& events);

  [[nodiscard]] bool empty() const { return open_.empty(); }
  // The events during `work`. Where they had to take turns on the hardware, they are scaled to the whole
  // time.
  [[nodiscard]] std::map<std::string, double> count(const std::function<void()>& work) const;

private:
  std::vector<std::pair<std::string, Descriptor>> open_;
};

} // namespace ridgeline::cpu
