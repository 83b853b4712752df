#include "core/base/files/outputs.h"

#include "core/base/files/own_files.h"

#include <fmt/core.h>

namespace ridgeline {
namespace {

namespace fs = std::filesystem;

// A new library is marked as one only in its write-ahead log at first, so that log counts too.
bool is_library(const fs::path& file) {
  std::error_code ignored;
  return is_library_file(file) ||
         (fs::exists(file.string() + "-wal", ignored) && fs::exists(file.string() + "-lock", ignored));
}

void protect_libraries(const fs::path& path, const fs::path& target, const Overwrite& overwrite) {
  if (!overwrite.libraries && is_library(target)) {
    throw InputError(path.string() + " is the library itself, or a copy of one; name another path");
  }
  for (const std::string_view ending : {"-wal", "-shm", "-journal", "-lock"}) {
    const std::string name = target.string();
    if (name.ends_with(ending) && is_library(name.substr(0, name.size() - ending.size()))) {
      throw InputError(path.string() + " is part of a library; name another path");
    }
  }
}

void check_replaceable(const fs::path& path, const Overwrite& overwrite) {
  const std::optional<fs::path> target = target_of(path);
  if (!target) {
    return;
  }
  protect_libraries(path, *target, overwrite);
  std::error_code ignored;
  if (!overwrite.force && fs::exists(*target, ignored) && !fs::is_empty(*target, ignored) &&
      !is_library(*target) && !is_own_output(*target) && !(overwrite.is_own && overwrite.is_own(path))) {
    throw ForeignFileError(path);
  }
}

} // namespace

Outputs::~Outputs() {
  files_.clear();
  std::error_code ignored;
  for (auto folder = new_folders_.rbegin(); folder != new_folders_.rend(); ++folder) {
    fs::remove(*folder, ignored);
  }
}

void Outputs::make_folder(const fs::path& folder) {
  fs::path partial;
  for (const fs::path& part : folder) {
    std::error_code error;
    if (fs::create_directory(partial /= part, error)) {
      new_folders_.push_back(partial);
    } else if (error) {
      throw InputError(fmt::format("cannot make the folder {}: {}", folder.string(), error.message()));
    }
  }
}

DraftFile& Outputs::add(const fs::path& path) {
  check_replaceable(path, overwrite_);
  return files_.emplace_back(paths_.emplace_back(path));
}

std::vector<fs::path> Outputs::commit() {
  for (DraftFile& file : files_) {
    file.close();
  }
  try {
    // All the old files go before any new one comes, so that not even a kill can leave a mixture.
    if (files_.size() > 1) {
      for (DraftFile& file : files_) {
        file.set_old_aside();
      }
    }
    for (DraftFile& file : files_) {
      file.publish();
    }
  } catch (const InputError&) {
    for (DraftFile& file : files_) {
      file.restore_old();
    }
    throw;
  }
  new_folders_.clear();
  return paths_;
}

void write_output(const fs::path& path, std::string_view content, const Overwrite& overwrite) {
  Outputs outputs(overwrite);
  outputs.add(path).write(content);
  outputs.commit();
}

void check_output(const fs::path& path, const Overwrite& overwrite) {
  // A pipe's reader would take the closing for the end of the output.
  if (target_of(path)) {
    Outputs(overwrite).add(path);
  }
}

} // namespace ridgeline
