#include "core/library/store/sqlite/study_locks.h"

#include "core/library/store/sqlite/byte_locks.h"

namespace ridgeline::store {

std::filesystem::path StudyLocks::path_for(const std::filesystem::path& library) {
  return std::filesystem::weakly_canonical(library).string() + "-lock";
}

StudyLocks::StudyLocks(const std::filesystem::path& library) {
  for (const int access : {O_RDWR, O_RDONLY}) {
    if (!file_) {
      file_ = Descriptor(::open(path_for(library).c_str(), access | O_CLOEXEC));
    }
  }
}

bool StudyLocks::take(StudyId id) {
  return set_lock(file_, {id}, Lock::exclusive) && ours_.insert(id).second;
}

void StudyLocks::release(StudyId id) noexcept {
  set_lock(file_, {id}, Lock::none);
  ours_.erase(id);
}

bool StudyLocks::held(StudyId id) const {
  return ours_.contains(id) || lock_of_others(file_, {id}) != Lock::none;
}

} // namespace ridgeline::store
