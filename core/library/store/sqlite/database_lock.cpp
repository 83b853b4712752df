#include "core/library/store/sqlite/database_lock.h"

#include <sqlite3.h>

#include <cerrno>

namespace ridgeline::store {
namespace {

constexpr ByteRange pending_byte{0x40000000};
constexpr ByteRange reserved_byte{pending_byte.start + 1};
constexpr ByteRange shared_bytes{pending_byte.start + 2, 510};

} // namespace

int lock_result(bool is_set) {
  return is_set                                                 ? SQLITE_OK
         : errno == EAGAIN || errno == EACCES || errno == EINTR ? SQLITE_BUSY
                                                                : SQLITE_IOERR_LOCK;
}

int DatabaseLock::raise_to(int level) {
  if (level <= level_) {
    return SQLITE_OK;
  }
  int result = SQLITE_OK;
  if (level == SQLITE_LOCK_SHARED) {
    // A writer that waits for the readers to leave holds the pending byte, which keeps new ones out.
    result = lock_result(set_lock(file_, pending_byte, Lock::shared) &&
                         set_lock(file_, shared_bytes, Lock::shared));
    set_lock(file_, pending_byte, Lock::none);
  } else if (level == SQLITE_LOCK_RESERVED) {
    result = lock_result(set_lock(file_, reserved_byte, Lock::exclusive));
  } else if ((result = lock_result(set_lock(file_, pending_byte, Lock::exclusive))) == SQLITE_OK) {
    level_ = SQLITE_LOCK_PENDING;
    result = lock_result(set_lock(file_, shared_bytes, Lock::exclusive));
  }
  level_ = result == SQLITE_OK ? level : level_;
  return result;
}

int DatabaseLock::lower_to(int level) {
  if (level >= level_) {
    return SQLITE_OK;
  }
  level_ = level;
  const bool is_lowered =
      set_lock(file_, shared_bytes, level == SQLITE_LOCK_SHARED ? Lock::shared : Lock::none) &&
      set_lock(file_, {pending_byte.start, 2}, Lock::none);
  return is_lowered ? SQLITE_OK : SQLITE_IOERR_UNLOCK;
}

bool DatabaseLock::is_reserved() const {
  return level_ > SQLITE_LOCK_SHARED || lock_of_others(file_, reserved_byte) != Lock::none;
}

} // namespace ridgeline::store
