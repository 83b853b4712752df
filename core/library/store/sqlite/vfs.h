// The SQLite VFS through which libraries are opened. SQLite's own reads and writes the files. The locks are
// Ridgeline's, because SQLite's are POSIX locks, which any code in the process can drop; see byte_locks.h.
#pragma once

namespace ridgeline::store {

// Registers it, and gives its name. Without shared memory, SQLite refuses to share a write-ahead log.
[[nodiscard]] const char* vfs_name(bool has_shared_memory);

} // namespace ridgeline::store
