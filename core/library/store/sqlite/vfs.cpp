#include "core/library/store/sqlite/vfs.h"

#include "core/library/store/sqlite/database_lock.h"
#include "core/library/store/sqlite/wal_index.h"

#include <sqlite3.h>

#include <array>
#include <memory>

namespace ridgeline::store {
namespace {

// An open database's table of methods, followed by the state that the new methods need.
struct LockedFile : sqlite3_io_methods {
  const sqlite3_io_methods* unlocked;
  DatabaseLock lock;
  WalIndex index;
};

LockedFile& locked(sqlite3_file* file) {
  return *static_cast<LockedFile*>(const_cast<sqlite3_io_methods*>(file->pMethods));
}

sqlite3_vfs* vfs_without_locks() {
  static sqlite3_vfs* const vfs = sqlite3_vfs_find("unix-none");
  return vfs;
}

void add_locks(sqlite3_io_methods& methods) {
  methods.xLock = [](sqlite3_file* file, int level) { return locked(file).lock.raise_to(level); };
  methods.xUnlock = [](sqlite3_file* file, int level) { return locked(file).lock.lower_to(level); };
  methods.xCheckReservedLock = [](sqlite3_file* file, int* is_reserved) {
    *is_reserved = locked(file).lock.is_reserved() ? 1 : 0;
    return SQLITE_OK;
  };
  methods.xClose = [](sqlite3_file* file) {
    const std::unique_ptr<LockedFile> owner(&locked(file));
    file->pMethods = owner->unlocked;
    return file->pMethods->xClose(file);
  };
}

void add_shared_memory(sqlite3_io_methods& methods) {
  methods.xShmMap = [](sqlite3_file* file, int region, int bytes, int extend, volatile void** address) {
    return locked(file).index.map(locked(file).lock.file(), region, bytes, extend != 0, address);
  };
  methods.xShmLock = [](sqlite3_file* file, int first, int count, int flags) {
    return locked(file).index.lock(first, count, flags);
  };
  methods.xShmBarrier = [](sqlite3_file*) { __sync_synchronize(); };
  methods.xShmUnmap = [](sqlite3_file* file, int remove) {
    locked(file).index.close(remove != 0);
    return SQLITE_OK;
  };
}

template <bool has_shared_memory>
int open_file(sqlite3_vfs* /*ours*/, const char* name, sqlite3_file* file, int flags, int* granted_flags) {
  int granted = 0;
  const int result = vfs_without_locks()->xOpen(vfs_without_locks(), name, file, flags, &granted);
  if (granted_flags != nullptr) {
    *granted_flags = granted;
  }
  if (result != SQLITE_OK || (flags & SQLITE_OPEN_MAIN_DB) == 0) {
    return result;
  }
  Descriptor for_locks(::open(name, ((granted & SQLITE_OPEN_READONLY) != 0 ? O_RDONLY : O_RDWR) | O_CLOEXEC));
  if (!for_locks) {
    return SQLITE_CANTOPEN; // SQLite closes the file.
  }
  auto* methods = new LockedFile{*file->pMethods, file->pMethods, DatabaseLock(std::move(for_locks)),
                                 WalIndex(std::string(name) + "-shm")};
  add_locks(*methods);
  if (has_shared_memory) {
    add_shared_memory(*methods);
  }
  file->pMethods = methods;
  return SQLITE_OK;
}

template <bool has_shared_memory>
const char* registered(const char* name) {
  static sqlite3_vfs vfs = *vfs_without_locks();
  vfs.zName = name;
  vfs.xOpen = open_file<has_shared_memory>;
  sqlite3_vfs_register(&vfs, 0);
  return name;
}

} // namespace

const char* vfs_name(bool has_shared_memory) {
  static const std::array names{registered<false>("ridgeline-network"), registered<true>("ridgeline")};
  return names[has_shared_memory ? 1 : 0];
}

} // namespace ridgeline::store
