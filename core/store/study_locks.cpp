#include "core/store/study_locks.h"

#include "core/base/error.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <fcntl.h>

namespace ridgeline::store {
namespace {

struct flock byte_of(StudyId id, short type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = id, .l_len = 1};
}

} // namespace

StudyLocks::StudyLocks(const std::filesystem::path& library) {
  const std::string path = std::filesystem::weakly_canonical(library).string() + "-lock";
  file_ = Descriptor(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!file_) {
    throw InputError(fmt::format("cannot write {}: {}", path, std::strerror(errno)));
  }
}

bool StudyLocks::take(StudyId id) {
  struct flock lock = byte_of(id, F_WRLCK);
  return fcntl(file_.get(), F_OFD_SETLK, &lock) == 0 && ours_.insert(id).second;
}

void StudyLocks::release(StudyId id) noexcept {
  struct flock lock = byte_of(id, F_UNLCK);
  fcntl(file_.get(), F_OFD_SETLK, &lock);
  ours_.erase(id);
}

bool StudyLocks::held(StudyId id) const {
  struct flock lock = byte_of(id, F_WRLCK);
  return ours_.contains(id) || (fcntl(file_.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK);
}

} // namespace ridgeline::store
