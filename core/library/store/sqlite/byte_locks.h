// Locks on a file's bytes that belong to the open file description (OFD), not to the process. They conflict
// with POSIX locks just as those do with each other. But a process loses its POSIX locks when it closes any
// descriptor of the file, as a file dialog does after a look at it; these stay until their own is closed.
#pragma once

#include "core/base/files/file.h"

#include <cstdint>
#include <fcntl.h>

namespace ridgeline::store {

struct ByteRange {
  std::int64_t start = 0;
  std::int64_t count = 1;
};

enum class Lock : short { none = F_UNLCK, shared = F_RDLCK, exclusive = F_WRLCK };

// Does not wait. Sets errno if it fails, to EAGAIN if another holds a lock in the way.
inline bool set_lock(const Descriptor& file, ByteRange bytes, Lock kind) {
  struct flock lock{
      .l_type = static_cast<short>(kind), .l_whence = SEEK_SET, .l_start = bytes.start, .l_len = bytes.count};
  return fcntl(file.get(), F_OFD_SETLK, &lock) == 0;
}

// What any other open file holds there.
[[nodiscard]] inline Lock lock_of_others(const Descriptor& file, ByteRange bytes) {
  struct flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = bytes.start, .l_len = bytes.count};
  return fcntl(file.get(), F_OFD_GETLK, &lock) == 0 ? static_cast<Lock>(lock.l_type) : Lock::none;
}

} // namespace ridgeline::store
