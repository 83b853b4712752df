// Owners for descriptors and temporary folders, and whole-file reads and writes.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace ridgeline {

class Descriptor {
public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

  // Both set errno if they fail.
  [[nodiscard]] bool write_all(std::string_view bytes) const;
  [[nodiscard]] bool close();

private:
  int number_ = -1;
};

// A file with no name on disk, so that even `kill -9` leaves nothing behind. Child processes can open its
// path.
class MemoryFile {
public:
  explicit MemoryFile(std::string_view content = {});
  [[nodiscard]] std::string path() const;

private:
  Descriptor descriptor_;
};

// A new private folder, removed with all in it. Its path is absolute, so it holds in any working folder.
class TemporaryFolder {
public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
  std::filesystem::path path_;
};

// Both throw InputError, naming the path and the cause.
[[nodiscard]] std::string read_file(const std::filesystem::path& path);
// For Ridgeline's private files; one that a user names goes through outputs.h. A regular file is replaced
// only once the new content is whole.
void write_file(const std::filesystem::path& path, std::string_view content);
// For telling a file's kind. Empty unless it is a regular file that can be read.
[[nodiscard]] std::string read_part(const std::filesystem::path& path, std::int64_t offset,
                                    std::size_t max_bytes);

// The path of one of Ridgeline's programs, which sit beside the running one. Throws WorkError if it is
// absent.
[[nodiscard]] std::filesystem::path sibling_program(std::string_view name);

} // namespace ridgeline
