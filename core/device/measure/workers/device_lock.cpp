#include "core/device/measure/workers/device_lock.h"

#include "core/base/clock.h"

#include <fmt/core.h>

#include <cerrno>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace ridgeline::measure {
namespace {

constexpr double longest_wait_s = 15;
constexpr useconds_t retry_us = 200;

// The place does not depend on the environment, which differs between a desktop session and a remote shell.
Descriptor open_lock(const std::string& name) {
  const std::string folder = fmt::format("/tmp/ridgeline-{}", getuid());
  mkdir(folder.c_str(), 0700);
  struct stat status{};
  if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != getuid()) {
    return {};
  }
  return Descriptor(open((folder + "/" + name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
}

bool try_flock(const Descriptor& file, int mode) {
  return flock(file.get(), mode | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

template <typename Attempt>
void keep_trying(Attempt attempt) {
  for (const double end_s = now_s() + longest_wait_s; !attempt() && now_s() < end_s;) {
    usleep(retry_us);
  }
}

} // namespace

DeviceLock::DeviceLock(const std::string& device)
    : file_(open_lock(device + ".lock")), queue_(open_lock(device + ".queue")) {}

bool DeviceLock::try_lock() {
  const bool nobody_waits = try_flock(queue_, LOCK_EX);
  flock(queue_.get(), LOCK_UN);
  return nobody_waits && try_flock(file_, LOCK_EX);
}

bool DeviceLock::try_lock_shared() {
  return try_flock(file_, LOCK_SH);
}

void DeviceLock::lock() {
  keep_trying([&] { return try_lock(); });
}

void DeviceLock::lock_shared() {
  keep_trying([&] { return try_flock(queue_, LOCK_SH); });
  // Sleeping in the kernel, rather than polling, leaves the cores to the span. Its holder is a runner, which
  // has a timeout and which job control does not suspend.
  while (flock(file_.get(), LOCK_SH) != 0 && errno == EINTR) {
  }
  flock(queue_.get(), LOCK_UN);
}

void DeviceLock::unlock() {
  flock(file_.get(), LOCK_UN);
}

} // namespace ridgeline::measure
