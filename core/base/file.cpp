#include "core/base/file.h"

#include "core/base/error.h"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace ridgeline {
namespace {

namespace fs = std::filesystem;

bool write_all(const Descriptor& file, std::string_view content) {
  while (file && !content.empty()) {
    const ssize_t written = ::write(file.get(), content.data(), content.size());
    if (written < 0 && errno != EINTR) {
      return false;
    }
    content.remove_prefix(written < 0 ? 0 : written);
  }
  return static_cast<bool>(file);
}

} // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) {
    ::close(number_);
  }
}

MemoryFile::MemoryFile(std::string_view content) : descriptor_(memfd_create("ridgeline", MFD_CLOEXEC)) {
  if (!write_all(descriptor_, content)) {
    throw WorkError(fmt::format("cannot make a file in memory: {}", std::strerror(errno)));
  }
}

std::string MemoryFile::path() const {
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor_.get());
}

TemporaryFolder::TemporaryFolder() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  std::string pattern = (error ? fs::path("/tmp") : fs::absolute(parent)) / "ridgeline-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw WorkError(fmt::format("cannot make the folder {}: {}", pattern, std::strerror(errno)));
  }
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string read_file(const fs::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string content;
  std::array<char, 1 << 14> buffer; // NOLINT(*-member-init): filled by read.
  while (file) {
    const ssize_t count = ::read(file.get(), buffer.data(), buffer.size());
    if (count == 0) {
      return content;
    }
    if (count > 0) {
      content.append(buffer.data(), count);
    } else if (errno != EINTR) {
      break;
    }
  }
  throw InputError(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
}

void write_file(const fs::path& path, std::string_view content) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  // Links, pipes and devices such as /dev/stdout are written through, never replaced.
  const bool in_place = fs::exists(status) && !fs::is_regular_file(status);
  const fs::path draft = in_place ? path : fs::path(fmt::format("{}.{}.part", path.string(), getpid()));
  const Descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (write_all(file, content) && (in_place || ::rename(draft.c_str(), path.c_str()) == 0)) {
    return;
  }
  const std::string cause = std::strerror(errno);
  if (!in_place) {
    fs::remove(draft, ignored);
  }
  throw InputError(fmt::format("cannot write {}: {}", path.string(), cause));
}

fs::path sibling_program(std::string_view name) {
  fs::path path = fs::read_symlink("/proc/self/exe").parent_path() / name;
  if (::access(path.c_str(), path.extension() == ".so" ? R_OK : X_OK) != 0) {
    throw WorkError(
        fmt::format("the program {} is missing; build or install all of Ridgeline", path.string()));
  }
  return path;
}

} // namespace ridgeline
