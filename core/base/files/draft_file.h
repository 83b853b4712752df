// A file that is written under a temporary name, and takes its own only once it is whole.
#pragma once

#include "core/base/files/file.h"

#include <optional>

namespace ridgeline {

// The file that writing to `path` would create or replace, with links followed. Empty for a stream: a pipe, a
// device, or an open descriptor such as /dev/stdout. Throws InputError for a folder.
[[nodiscard]] std::optional<std::filesystem::path> target_of(const std::filesystem::path& path);

// A stream is written at once, and has no draft. All throw InputError, naming the path and the cause.
class DraftFile {
public:
  explicit DraftFile(std::filesystem::path path);
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  ~DraftFile();

  // Where the content is until `publish`, for a writer that needs a file's name.
  [[nodiscard]] const std::filesystem::path& draft_path() const { return target_ ? draft_ : path_; }
  void write(std::string_view bytes);
  // A network file system may report a full disk only here.
  void close();
  // Closes the draft, and gives it the file's name in one step.
  void publish();

  // For several files that change together: moves the old file out of the way until this object is destroyed.
  void set_old_aside();
  // Undoes `set_old_aside` and `publish`.
  void restore_old() noexcept;

private:
  std::filesystem::path path_;
  std::optional<std::filesystem::path> target_;
  std::filesystem::path draft_;
  std::filesystem::path old_; // Empty unless a file is set aside.
  Descriptor file_;
  bool is_published_ = false;
};

} // namespace ridgeline
