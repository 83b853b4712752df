#include "core/device/service/disturbance.h"

#include "core/base/clock.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fcntl.h>
#include <sched.h>
#include <sstream>
#include <sys/stat.h>
#include <unistd.h>

namespace ridgeline::measure {
namespace {

constexpr const char* threads_folder = "/proc/self/task";
// Waking a thread on an idle core takes less than this, and another program's time slice more.
constexpr double min_wait_s = 150e-6;
constexpr double max_lost_share = 0.02;
// A thread that can run gets a core within this time.
constexpr double max_slice_s = 0.05;

constexpr double retake_share = 0.5;
constexpr double max_saved_s = 2;

std::string content_of(const Descriptor& file) {
  std::array<char, 512> text{};
  const ssize_t size = pread(file.get(), text.data(), text.size(), 0);
  return {text.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

Descriptor open_of(int thread, const char* name) {
  return Descriptor(
      open(fmt::format("{}/{}/{}", threads_folder, thread, name).c_str(), O_RDONLY | O_CLOEXEC));
}

// Unlike the figure in /proc, this clock is exact while the thread runs. Negative once the thread has ended.
double cpu_time_s(int thread) {
  timespec time{};
  const auto clock =
      static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3 | 6); // As pthread_getcpuclockid makes it.
  return clock_gettime(clock, &time) == 0
             ? static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec)
             : -1;
}

// A wait is counted only when it ends, so one that still lasts has to be found like this.
bool is_waiting(int thread) {
  const double before_s = cpu_time_s(thread);
  const std::string status = content_of(open_of(thread, "stat"));
  return status.find(") R ", status.rfind(')')) != std::string::npos && cpu_time_s(thread) == before_s;
}

int usable_cores() {
  cpu_set_t cores{};
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

} // namespace

DisturbanceWatch::Change DisturbanceWatch::update(Thread& thread) {
  const double ran_s = cpu_time_s(thread.id);
  if (ran_s == thread.ran_s) {
    return {};
  }
  double unused = 0;
  double waited_ns = 0;
  double waits = 0;
  std::istringstream(content_of(thread.statistics)) >> unused >> waited_ns >> waits;
  thread.last_ran_s = now_s();
  return {ran_s - std::exchange(thread.ran_s, ran_s),
          1e-9 * waited_ns - std::exchange(thread.waited_s, 1e-9 * waited_ns),
          waits - std::exchange(thread.waits, waits)};
}

void DisturbanceWatch::begin() {
  // The folder has a link for each thread, and two more.
  if (struct stat folder{};
      stat(threads_folder, &folder) == 0 &&
      (folder.st_nlink != threads_.size() + 2 || std::ranges::count(threads_, -1, &Thread::ran_s) > 0)) {
    threads_.clear();
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(threads_folder, ignored)) {
      const int id = std::stoi(entry.path().filename());
      threads_.push_back({id, open_of(id, "schedstat")});
    }
  }
  std::ranges::for_each(threads_, update);
  start_s_ = now_s();
}

bool DisturbanceWatch::was_disturbed(bool takes_over) {
  static const int cores = usable_cores();
  const double wall_s = now_s() - start_s_;
  double unused_s = cores * wall_s;
  double lost_s = 0;
  for (Thread& thread : threads_) {
    const Change change = update(thread);
    unused_s -= change.ran_s;
    if (change.waited_s > min_wait_s * change.waits) {
      lost_s = std::max(lost_s, change.waited_s);
    }
    if (takes_over && change.ran_s < 0.9 * wall_s && start_s_ - thread.last_ran_s < max_slice_s &&
        is_waiting(thread.id)) {
      lost_s = std::max(lost_s, wall_s - change.ran_s);
    }
  }
  // With more threads than cores, they wait for each other.
  return lost_s > max_lost_share * wall_s && unused_s > std::min(lost_s, wall_s) / 2;
}

bool RetakeAllowance::allows_another(double spent_s, double now_s) {
  left_s_ = std::min(left_s_ + retake_share * (now_s - std::exchange(updated_s_, now_s)), max_saved_s);
  const bool allows = left_s_ > spent_s;
  left_s_ -= allows ? spent_s : 0;
  return allows;
}

} // namespace ridgeline::measure
