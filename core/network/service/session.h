// A package, loaded into this process and open on its device.
#pragma once

#include "core/base/files/file.h"
#include "core/network/run/package.h"

#include <deque>
#include <span>

namespace ridgeline::network {

class Session {
public:
  // All three must outlive it. Throws WorkError.
  Session(const Frame& frame, const Package& package, std::span<const char> weights);

  [[nodiscard]] rl_session* get() const { return session_.get(); }

private:
  [[nodiscard]] const rl_kernel* load(const Code& code);
  [[nodiscard]] const rl_module* describe(const Code& code);

  // What the tables point to. A file stays open, since the loader knows a library by its path.
  std::deque<MemoryFile> files_;
  std::vector<std::unique_ptr<void, int (*)(void*)>> libraries_;
  std::deque<std::vector<std::int64_t>> numbers_;
  std::deque<std::vector<rl_launch>> launches_;
  std::deque<rl_module> modules_;
  std::deque<std::vector<rl_step>> steps_;
  std::vector<rl_plan> plans_;
  rl_network network_{};
  std::unique_ptr<rl_session, decltype(&rl_session_destroy)> session_{nullptr, rl_session_destroy};
};

} // namespace ridgeline::network
