// Tells a running study from one whose process died. Whoever runs study N locks byte N of a file beside the
// library. The lock belongs to the open file, so the kernel drops it on any death, no reused process id can
// seem to hold it, and two Libraries in one process see each other's.
#pragma once

#include "core/base/files/file.h"
#include "core/library/store/records.h"

#include <set>

namespace ridgeline::store {

class StudyLocks {
public:
  [[nodiscard]] static std::filesystem::path path_for(const std::filesystem::path& library);

  // If the file cannot be written, no lock can be taken. If it is missing, none is held.
  explicit StudyLocks(const std::filesystem::path& library);

  // False if anyone holds it, this object included.
  [[nodiscard]] bool take(StudyId id);
  void release(StudyId id) noexcept;
  [[nodiscard]] bool held(StudyId id) const;

private:
  Descriptor file_;
  std::set<StudyId> ours_;
};

} // namespace ridgeline::store
