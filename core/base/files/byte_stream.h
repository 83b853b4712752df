// A file's bytes, one at a time, unpacked as they come if it is gzip. The limit is on the unpacked size, so a
// small file cannot fill the memory.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

struct gzFile_s;

namespace ridgeline {

inline constexpr std::int64_t max_file_bytes = std::int64_t{2} << 30;

// Every failure is an InputError that names the file. A gzip file that is cut short just ends early.
class ByteStream {
public:
  static constexpr int end = -1;

  explicit ByteStream(std::filesystem::path path, std::int64_t max_bytes = max_file_bytes);
  // Over a copy of the text. Its path is empty.
  [[nodiscard]] static ByteStream of_text(std::string_view text);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] int peek() { return at_ < size_ || refill() ? buffer_[at_] : end; }
  // Only after a `peek` that gave a byte.
  void advance() { ++at_; }
  [[nodiscard]] std::int64_t offset() const { return read_bytes_ - static_cast<std::int64_t>(size_ - at_); }

  // The next line without its ending, or false at the end. The first loses its byte order mark.
  bool read_line(std::string& line);

private:
  ByteStream() = default;

  struct Close {
    void operator()(gzFile_s* file) const;
  };

  bool refill();

  std::filesystem::path path_;
  std::int64_t max_bytes_ = 0;
  std::unique_ptr<gzFile_s, Close> file_;
  std::vector<unsigned char> buffer_;
  std::size_t at_ = 0;
  std::size_t size_ = 0;
  std::int64_t read_bytes_ = 0;
};

} // namespace ridgeline
