// SQLite's locks on a database file, on the bytes that its file format sets aside, so that they also exclude
// any other program that uses SQLite.
#pragma once

#include "core/library/store/sqlite/byte_locks.h"

namespace ridgeline::store {

// SQLite's result for a call of `set_lock`.
[[nodiscard]] int lock_result(bool is_set);

// The levels are SQLITE_LOCK_NONE to SQLITE_LOCK_EXCLUSIVE, and the results are SQLite's.
class DatabaseLock {
public:
  explicit DatabaseLock(Descriptor file) : file_(std::move(file)) {}

  [[nodiscard]] const Descriptor& file() const { return file_; }
  [[nodiscard]] int raise_to(int level);
  int lower_to(int level);
  // Whether any connection means to write.
  [[nodiscard]] bool is_reserved() const;

private:
  Descriptor file_;
  int level_ = 0;
};

} // namespace ridgeline::store
