#include "core/device/backend/cpu/counters.h"

#include <gmock/gmock.h>

#include <latch>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <thread>

namespace ridgeline::cpu {
namespace {

void touch_new_pages(std::size_t count) {
  const std::size_t bytes = count * 4096;
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(pages, bytes, MADV_NOHUGEPAGE);
  for (std::size_t at = 0; at < bytes; at += 4096) {
    static_cast<volatile char*>(pages)[at] = 1;
  }
  munmap(pages, bytes);
}

// Page faults come through the same calls as cycles do, and a virtual machine has them too.
TEST(CpuCounters, CountOnlyTheWorkAndIncludeAThreadThatIsStillRunning) {
  const Counters counters(
      {{"faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS}, {"absent", PERF_TYPE_SOFTWARE, 9999}});
  if (counters.empty()) {
    GTEST_SKIP() << "perf_event_open is not allowed here";
  }
  if (std::getenv("RIDGELINE_TEST_SANITISED") != nullptr) {
    GTEST_SKIP() << "a sanitiser's own memory faults too";
  }
  std::latch begun(1);
  std::latch touched(1);
  std::latch counted(1);
  const std::jthread helper([&] {
    begun.wait();
    touch_new_pages(200);
    touched.count_down();
    counted.wait();
  });
  touch_new_pages(400);
  const auto counts = counters.count([&] {
    begun.count_down();
    touch_new_pages(100);
    touched.wait();
  });
  counted.count_down();
  EXPECT_THAT(counts, testing::ElementsAre(testing::Pair("faults", testing::DoubleNear(320, 20))));
}

} // namespace
} // namespace ridgeline::cpu
