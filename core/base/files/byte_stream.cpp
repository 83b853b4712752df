#include "core/base/files/byte_stream.h"

#include "core/base/error.h"
#include "core/base/files/gzip_bomb.h"
#include "core/base/units.h"

#include <fmt/core.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>

namespace ridgeline {
namespace {

constexpr unsigned buffer_bytes = 1 << 16;
constexpr std::size_t max_line_bytes = 16 << 20;

[[noreturn]] void refuse(const std::filesystem::path& path, std::string_view cause) {
  throw InputError(fmt::format("cannot read {}: {}", path.string(), cause));
}

} // namespace

void ByteStream::Close::operator()(gzFile_s* file) const {
  gzclose(file);
}

ByteStream::ByteStream(std::filesystem::path path, std::int64_t max_bytes)
    : path_(std::move(path)), max_bytes_(max_bytes), buffer_(buffer_bytes) {
  file_.reset(gzopen(path_.c_str(), "rbe"));
  if (!file_) {
    refuse(path_, std::strerror(errno));
  }
  gzbuffer(file_.get(), buffer_bytes);
}

ByteStream ByteStream::of_text(std::string_view text) {
  ByteStream bytes;
  const auto* start = reinterpret_cast<const unsigned char*>(text.data());
  bytes.buffer_.assign(start, start + text.size());
  bytes.size_ = text.size();
  bytes.read_bytes_ = std::ssize(text);
  return bytes;
}

bool ByteStream::read_line(std::string& line) {
  line.clear();
  const bool is_first = offset() == 0;
  if (is_first && (peek() == 0xff || peek() == 0xfe)) {
    refuse(path_, "it looks like UTF-16; save it as UTF-8");
  }
  if (peek() == end) {
    return false;
  }
  while (peek() != end) {
    const std::string_view rest(reinterpret_cast<const char*>(&buffer_[at_]), size_ - at_);
    const std::string_view before_feed = rest.substr(0, rest.find('\n'));
    const std::string_view part = before_feed.substr(0, before_feed.find('\r'));
    line += part;
    at_ += part.size();
    if (line.size() > max_line_bytes) {
      refuse(path_, "it has a line of more than " + format_bytes(max_line_bytes));
    }
    if (part.size() < rest.size()) {
      if (buffer_[at_++] == '\r' && peek() == '\n') {
        advance();
      }
      break;
    }
  }
  line.erase(0, is_first && line.starts_with("\xef\xbb\xbf") ? 3 : 0);
  return true;
}

bool ByteStream::refill() {
  if (!file_) {
    return false;
  }
  const int count = gzread(file_.get(), buffer_.data(), buffer_bytes);
  if (count < 0) {
    int code = Z_OK;
    gzerror(file_.get(), &code);
    refuse(path_, code == Z_ERRNO ? std::strerror(errno) : "its gzip data is damaged");
  }
  at_ = 0;
  size_ = count;
  read_bytes_ += count;
  if (read_bytes_ > max_bytes_) {
    refuse(path_, fmt::format("it holds more than {}", format_bytes(static_cast<double>(max_bytes_))));
  }
  refuse_gzip_bomb(path_, file_.get(), read_bytes_);
  return count > 0;
}

} // namespace ridgeline
