#include "core/device/measure/remote.h"

#include "core/base/error.h"

#include <mutex>

namespace ridgeline::measure {
namespace {

std::mutex mutex;
std::shared_ptr<Remote> current;

} // namespace

void set_remote(std::shared_ptr<Remote> remote) {
  const std::lock_guard lock(mutex);
  current = std::move(remote);
}

std::shared_ptr<Remote> remote() {
  const std::lock_guard lock(mutex);
  if (!current) {
    throw InputError("this program cannot reach a fleet");
  }
  return current;
}

} // namespace ridgeline::measure
