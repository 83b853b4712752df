#include "core/base/byte_stream.h"

#include "core/base/error.h"
#include "core/base/units.h"

#include <fmt/core.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>

namespace ridgeline {
namespace {

constexpr unsigned buffer_bytes = 1 << 16;

[[noreturn]] void refuse(const std::filesystem::path& path, std::string_view cause) {
  throw InputError(fmt::format("cannot read {}: {}", path.string(), cause));
}

} // namespace

void ByteStream::Close::operator()(gzFile_s* file) const {
  gzclose(file);
}

ByteStream::ByteStream(std::filesystem::path path, std::int64_t most_bytes)
    : path_(std::move(path)), most_bytes_(most_bytes), buffer_(buffer_bytes) {
  file_.reset(gzopen(path_.c_str(), "rbe"));
  if (!file_) {
    refuse(path_, std::strerror(errno));
  }
  gzbuffer(file_.get(), buffer_bytes);
}

bool ByteStream::refill() {
  const int count = gzread(file_.get(), buffer_.data(), buffer_bytes);
  if (count < 0) {
    int code = Z_OK;
    gzerror(file_.get(), &code);
    refuse(path_, code == Z_ERRNO ? std::strerror(errno) : "its gzip data is damaged");
  }
  at_ = 0;
  size_ = count;
  read_bytes_ += count;
  if (read_bytes_ > most_bytes_) {
    refuse(path_, fmt::format("it holds more than {}", format_bytes(static_cast<double>(most_bytes_))));
  }
  return count > 0;
}

} // namespace ridgeline
