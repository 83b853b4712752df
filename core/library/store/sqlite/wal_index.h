// The FILE-shm of a database with a write-ahead log: memory that all connections map, and the locks on it.
// Its layout and lock bytes are SQLite's, so other programs can use the database at the same time.
#pragma once

#include "core/library/store/sqlite/byte_locks.h"

#include <span>
#include <vector>

namespace ridgeline::store {

// The lock of whoever writes to the log, and that of whoever checkpoints it. Here each brings the other. In
// SQLite before 3.51.3, a checkpoint that starts just as a writer resets the log can miss the reset. It then
// marks pages of the new log as copied, which loses them.
inline constexpr ByteRange writer_and_checkpoint_bytes{120, 2};

// For one connection. The arguments and results are those of SQLite's xShm methods.
class WalIndex {
public:
  explicit WalIndex(std::string path) : path_(std::move(path)) {}
  WalIndex(const WalIndex&) = delete;
  WalIndex& operator=(const WalIndex&) = delete;
  ~WalIndex() { close(false); }

  // A new file gets the owner and the permissions of `database`.
  [[nodiscard]] int map(const Descriptor& database, int region, int region_bytes, bool extend,
                        volatile void** address);
  [[nodiscard]] int lock(int first, int count, int flags);
  void close(bool remove);

private:
  [[nodiscard]] int open(const Descriptor& database);

  std::string path_;
  Descriptor file_;
  std::vector<std::span<char>> mappings_; // Of each region, which is at the mapping's end.
  unsigned held_ = 0;                     // A bit for each lock that SQLite has taken.
};

} // namespace ridgeline::store
