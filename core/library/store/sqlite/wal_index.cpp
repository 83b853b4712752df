#include "core/library/store/sqlite/wal_index.h"

#include "core/library/store/sqlite/database_lock.h"

#include <sqlite3.h>

#include <algorithm>
#include <cerrno>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace ridgeline::store {
namespace {

constexpr std::int64_t first_lock_byte = writer_and_checkpoint_bytes.start;
constexpr int paired_locks = writer_and_checkpoint_bytes.count;
// Every connection shares a lock on it. If none does, the file is left from a crash, and its content is void.
constexpr ByteRange in_use_byte{first_lock_byte + SQLITE_SHM_NLOCK};

unsigned bits_of(int first, int count) {
  return ((1U << count) - 1) << first;
}

} // namespace

int WalIndex::open(const Descriptor& database) {
  struct stat status{};
  fstat(database.get(), &status);
  const mode_t permissions = status.st_mode & ACCESSPERMS;
  Descriptor file(::open(path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, permissions));
  if (!file) {
    return SQLITE_IOERR_SHMOPEN;
  }
  fchmod(file.get(), permissions); // Whatever the umask. Only the file's owner can.
  if (geteuid() == 0) {
    std::ignore = fchown(file.get(), status.st_uid, status.st_gid);
  }
  if (const Lock others = lock_of_others(file, in_use_byte); others != Lock::shared) {
    if (const int result = lock_result(set_lock(file, in_use_byte, Lock::exclusive)); result != SQLITE_OK) {
      return result;
    }
    if (ftruncate(file.get(), 0) != 0) {
      return SQLITE_IOERR_SHMOPEN;
    }
  }
  const int result = lock_result(set_lock(file, in_use_byte, Lock::shared));
  if (result == SQLITE_OK) {
    file_ = std::move(file);
  }
  return result;
}

int WalIndex::map(const Descriptor& database, int region, int region_bytes, bool extend,
                  volatile void** address) {
  *address = nullptr;
  if (const int result = file_ ? SQLITE_OK : open(database); result != SQLITE_OK) {
    return result;
  }
  mappings_.resize(std::max<std::size_t>(mappings_.size(), region + 1));
  if (mappings_[region].empty()) {
    const off_t end = off_t{region + 1} * region_bytes;
    const off_t size = lseek(file_.get(), 0, SEEK_END);
    if (size < end && !extend) {
      return SQLITE_OK;
    }
    // On a full disk, touching a page that has no block would be a SIGBUS.
    if (size < end && (errno = posix_fallocate(file_.get(), size, end - size)) != 0) {
      return SQLITE_IOERR_SHMSIZE;
    }
    // A page may be larger than a region.
    const off_t start = (end - region_bytes) / getpagesize() * getpagesize();
    void* mapping = mmap(nullptr, end - start, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), start);
    if (mapping == MAP_FAILED) {
      return SQLITE_IOERR_SHMMAP;
    }
    mappings_[region] = {static_cast<char*>(mapping), static_cast<std::size_t>(end - start)};
  }
  *address = mappings_[region].last(region_bytes).data();
  return SQLITE_OK;
}

int WalIndex::lock(int first, int count, int flags) {
  const bool unlocks = (flags & SQLITE_SHM_UNLOCK) != 0;
  const unsigned held = unlocks ? held_ & ~bits_of(first, count) : held_ | bits_of(first, count);
  int end = first + count;
  if (first < paired_locks) {
    first = unlocks && (held & bits_of(0, paired_locks)) != 0 ? paired_locks : 0;
    end = std::max(end, paired_locks);
  }
  const Lock kind = unlocks ? Lock::none : (flags & SQLITE_SHM_SHARED) != 0 ? Lock::shared : Lock::exclusive;
  const int result =
      lock_result(first == end || set_lock(file_, {first_lock_byte + first, end - first}, kind));
  held_ = result == SQLITE_OK ? held : held_;
  return result;
}

void WalIndex::close(bool remove) {
  for (const std::span<char> mapping : std::exchange(mappings_, {})) {
    munmap(mapping.data(), mapping.size());
  }
  if (remove && file_) {
    unlink(path_.c_str());
  }
  file_ = {};
  held_ = 0;
}

} // namespace ridgeline::store
