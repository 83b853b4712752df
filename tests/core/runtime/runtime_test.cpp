#include "core/runtime/runtime.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace {

constexpr std::array<std::int64_t, 4> parts{5, 37, 2, 1};

// Setup stores 1 to 5. Then each part of step 1 counts its calls, and the last two steps add up what came
// before.
void run_part(std::int64_t step, std::int64_t part, void* const* arguments, void* shared, void* scratch) {
  auto* cells = static_cast<std::int64_t*>(shared);
  auto* own = static_cast<volatile std::int64_t*>(scratch);
  if (step == 0) {
    cells[part] += part + 1;
  } else if (step == 1) {
    *own = part;
    cells[5 + *own] += 1;
  } else if (step == 2) {
    cells[42 + part] = std::accumulate(cells + 21 * part, cells + 21 * (part + 1), std::int64_t{0});
  } else {
    *static_cast<std::int64_t*>(arguments[0]) = cells[42] + cells[43];
  }
}

TEST(Runtime, RunsEachPartOnceAndEachStepInOrder) {
  for (const auto& [pool_threads, kernel_threads] :
       {std::pair(1, 1), std::pair(2, 2), std::pair(5, 3), std::pair(8, 8)}) {
    const rl_kernel kernel{kernel_threads, 0, 44 * sizeof(std::int64_t), 8, 1, parts.size(), parts.data(),
                           run_part,       -1};
    rl_pool* pool = rl_pool_create(pool_threads);
    std::int64_t total = 0;
    const std::array<void*, 1> arguments{&total};
    rl_instance* instance = rl_create(&kernel, pool, arguments.data());
    for (std::int64_t call = 1; call <= 3000 && !HasFailure(); ++call) {
      if (call % 100 == 0) {
        rl_pool_rest(pool);
      }
      rl_run(instance, arguments.data());
      EXPECT_EQ(total, 15 + 37 * call);
    }
    rl_destroy(instance);
    rl_pool_destroy(pool);
  }
}

TEST(Runtime, RefusesAKernelOfALaterVersion) {
  rl_pool* pool = rl_pool_create(1);
  for (const int version : {0, int{RL_ABI_VERSION}, RL_ABI_VERSION + 1}) {
    const rl_kernel kernel{1, version, 0, 0, 0, 0, nullptr, nullptr, -1};
    rl_instance* instance = rl_create(&kernel, pool, nullptr);
    EXPECT_EQ(instance != nullptr, version <= RL_ABI_VERSION);
    rl_destroy(instance);
  }
  rl_pool_destroy(pool);
}

TEST(Runtime, AChildThatIsForkedDuringACallRunsEveryPartItself) {
  static constexpr std::int64_t count = 8;
  const auto mark = [](std::int64_t, std::int64_t part, void* const* arguments, void*, void*) {
    static_cast<char*>(arguments[0])[part] = 1;
  };
  const rl_kernel kernel{count, 0, 0, 0, 0, 1, &count, mark, -1};
  rl_pool* pool = rl_pool_create(count);
  rl_instance* instance = rl_create(&kernel, pool, nullptr);
  const auto marks_all = [&] {
    std::array<char, count> marks{};
    void* const argument = marks.data();
    rl_run(instance, &argument);
    return std::ranges::count(marks, 1) == count;
  };
  std::jthread caller([&](const std::stop_token& stop) {
    while (!stop.stop_requested() && marks_all()) {
    }
  });
  for (int forks = 0; forks < 50 && !HasFailure(); ++forks) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60); // Only so that a failure does not hang.
      const bool is_right = marks_all();
      rl_pool_destroy(pool);
      _exit(is_right ? 0 : 1);
    }
    int status = 0;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  caller = {};
  rl_destroy(instance);
  rl_pool_destroy(pool);
}

} // namespace
