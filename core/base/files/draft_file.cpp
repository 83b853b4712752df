#include "core/base/files/draft_file.h"

#include "core/base/error.h"

#include <fmt/core.h>

#include <cstring>
#include <fcntl.h>
#include <linux/magic.h>
#include <random>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

namespace ridgeline {
namespace {

namespace fs = std::filesystem;

constexpr int max_links = 40;

[[noreturn]] void fail(const fs::path& path, int error = errno) {
  throw InputError(fmt::format("cannot write {}: {}", path.string(), std::strerror(error)));
}

// Such a link stands for a descriptor that is open already, even if that is of a regular file.
bool is_in_proc(const fs::path& link) {
  struct statfs system{};
  return statfs((link.parent_path() / ".").c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

fs::path unused_name_beside(const fs::path& file, const char* ending) {
  std::random_device random;
  return file.parent_path() / fmt::format(".ridgeline-{:08x}{:08x}.{}", random(), random(), ending);
}

} // namespace

std::optional<fs::path> target_of(const fs::path& path) {
  std::error_code error;
  if (path.empty() || fs::is_directory(path, error)) {
    fail(path, path.empty() ? ENOENT : EISDIR);
  }
  fs::path target = path;
  for (int links = 0; fs::is_symlink(target, error); ++links) {
    if (links == max_links) {
      fail(path, ELOOP);
    }
    if (is_in_proc(target)) {
      return std::nullopt;
    }
    target = target.parent_path() / fs::read_symlink(target, error);
  }
  return fs::is_other(target, error) ? std::nullopt : std::optional(target);
}

DraftFile::DraftFile(fs::path path) : path_(std::move(path)), target_(target_of(path_)) {
  draft_ = target_ ? unused_name_beside(*target_, "part") : "";
  const int flags = target_ ? O_CREAT | O_EXCL : O_APPEND;
  file_ = Descriptor(::open(draft_path().c_str(), flags | O_WRONLY | O_CLOEXEC, 0666));
  if (!file_) {
    fail(path_);
  }
  // A private file stays private.
  if (struct stat old{}; target_ && stat(target_->c_str(), &old) == 0) {
    fchmod(file_.get(), (old.st_mode & ACCESSPERMS) | S_IWUSR);
  }
}

DraftFile::~DraftFile() {
  ::unlink((is_published_ ? old_ : draft_).c_str());
}

void DraftFile::write(std::string_view bytes) {
  if (!file_.write_all(bytes)) {
    fail(path_);
  }
}

void DraftFile::close() {
  if (!file_.close()) {
    fail(path_);
  }
}

void DraftFile::publish() {
  close();
  if (target_ && ::rename(draft_.c_str(), target_->c_str()) != 0) {
    fail(path_);
  }
  is_published_ = target_.has_value();
}

void DraftFile::set_old_aside() {
  if (!target_) {
    return;
  }
  if (const fs::path aside = unused_name_beside(*target_, "old");
      ::rename(target_->c_str(), aside.c_str()) == 0) {
    old_ = aside;
  } else if (errno != ENOENT) {
    fail(path_);
  }
}

void DraftFile::restore_old() noexcept {
  if (!old_.empty()) {
    ::rename(old_.c_str(), target_->c_str());
  } else if (is_published_) {
    ::unlink(target_->c_str());
  }
  old_.clear();
  is_published_ = false;
}

} // namespace ridgeline
