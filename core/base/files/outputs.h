// Writes the files that a user names, for every command and every action of the window. An output replaces
// only a file that Ridgeline wrote, and the files of one output change together or not at all.
#pragma once

#include "core/base/error.h"
#include "core/base/files/draft_file.h"

#include <deque>
#include <functional>
#include <vector>

namespace ridgeline {

// What an output may replace, besides an empty file and those of own_files.h.
struct Overwrite {
  bool force = false;     // Any file but a library.
  bool libraries = false; // A library that is not in use. Only a backup sets this.
  // For a format with no signature: whether Ridgeline wrote this file.
  std::function<bool(const std::filesystem::path&)> is_own;
};

// The refusal that Overwrite::force lifts.
class ForeignFileError : public InputError {
public:
  explicit ForeignFileError(const std::filesystem::path& foreign)
      : InputError(foreign.string() + " exists, and Ridgeline did not write it; name another path, or give "
                                      "--force to replace it"),
        path(foreign) {}

  std::filesystem::path path;
};

// Unless `commit` succeeds, the disk is left as it was. All throw InputError.
class Outputs {
public:
  explicit Outputs(Overwrite overwrite) : overwrite_(std::move(overwrite)) {}
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;
  ~Outputs();

  // With its missing parents.
  void make_folder(const std::filesystem::path& folder);
  DraftFile& add(const std::filesystem::path& path);
  // Gives the paths that were added.
  std::vector<std::filesystem::path> commit();

private:
  Overwrite overwrite_;
  std::vector<std::filesystem::path> new_folders_;
  std::vector<std::filesystem::path> paths_;
  std::deque<DraftFile> files_;
};

// One file.
void write_output(const std::filesystem::path& path, std::string_view content, const Overwrite& overwrite);
// Throws what writing there would, so that a bad path need not cost a long run.
void check_output(const std::filesystem::path& path, const Overwrite& overwrite);

} // namespace ridgeline
