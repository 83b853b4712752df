// Shares numbered jobs among threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

namespace ridgeline {

// Calls `job(i)` for 0 <= i < count on up to `threads` threads, the caller's among them. It must not throw.
template <typename Job>
void parallel_for(std::int64_t count, int threads, const Job& job) {
  std::atomic<std::int64_t> next = 0;
  const auto work = [&] {
    for (std::int64_t i = next++; i < count; i = next++) {
      job(i);
    }
  };
  std::vector<std::jthread> helpers;
  while (std::ssize(helpers) + 1 < std::min<std::int64_t>(threads, count)) {
    helpers.emplace_back(work);
  }
  work();
}

} // namespace ridgeline
