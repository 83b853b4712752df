// Copies traces, or parts of them, into one that is being built. Each keeps its own processes.
#pragma once

#include "core/profiler/trace/builder.h"

#include <functional>

namespace ridgeline::trace {

class Copier {
public:
  explicit Copier(Builder& builder) : builder_(builder) {}

  // The trace is moved to begin at `start_ns`, and its processes' names gain the title, if there is one.
  // `wanted` sees a counter's sample as an event with no length.
  void add(const Trace& trace, const std::string& title, std::int64_t start_ns,
           const std::function<bool(const Track&, const Event&)>& wanted = {});

private:
  std::vector<std::uint32_t> add_processes(const Trace& trace, const std::string& title);

  Builder& builder_;
  std::uint32_t sources_ = 0;
  std::uint32_t scopes_ = 0;
};

} // namespace ridgeline::trace
