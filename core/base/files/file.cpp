#include "core/base/files/file.h"

#include "core/base/error.h"
#include "core/base/files/draft_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace ridgeline {

namespace fs = std::filesystem;

Descriptor::~Descriptor() {
  static_cast<void>(close());
}

bool Descriptor::write_all(std::string_view bytes) const {
  while (number_ >= 0 && !bytes.empty()) {
    const ssize_t written = ::write(number_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) {
      return false;
    }
    bytes.remove_prefix(written < 0 ? 0 : written);
  }
  return number_ >= 0;
}

bool Descriptor::close() {
  return number_ < 0 || ::close(std::exchange(number_, -1)) == 0;
}

MemoryFile::MemoryFile(std::string_view content) : descriptor_(memfd_create("ridgeline", MFD_CLOEXEC)) {
  if (!descriptor_.write_all(content)) {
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

std::string read_part(const fs::path& path, std::int64_t offset, std::size_t max_bytes) {
  // Opening a pipe would disturb its other end.
  std::error_code ignored;
  const Descriptor file(fs::is_regular_file(path, ignored) ? ::open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1);
  std::string part(max_bytes, '\0');
  part.resize(std::max<ssize_t>(pread(file.get(), part.data(), part.size(), offset), 0));
  return part;
}

void write_file(const fs::path& path, std::string_view content) {
  DraftFile file(path);
  file.write(content);
  file.publish();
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
