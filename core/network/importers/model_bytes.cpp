#include "core/network/importers/model_bytes.h"

#include "core/base/error.h"
#include "core/base/files/byte_stream.h"
#include "core/base/hash.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>

namespace ridgeline::importers::models {
namespace {

namespace fs = std::filesystem;

std::string read_part(const fs::path& path, std::int64_t offset, std::int64_t length) {
  std::string bytes(length, '\0');
  if (!std::ifstream(path, std::ios::binary).seekg(offset).read(bytes.data(), length)) {
    throw InputError(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  }
  return bytes;
}

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

} // namespace

std::string ModelBytes::read_model() {
  std::error_code error;
  const auto size = static_cast<std::int64_t>(fs::file_size(model_, error));
  if (!error && size >= 2 && size < max_file_bytes && read_part(model_, 0, 2) != "\x1f\x8b") {
    return hashed(read_part(model_, 0, size));
  }
  std::string bytes;
  for (ByteStream stream(model_); stream.peek() != ByteStream::end; stream.advance()) {
    bytes += static_cast<char>(stream.peek());
  }
  return hashed(std::move(bytes));
}

fs::path ModelBytes::confined(const std::string& location) const {
  const fs::path relative(location);
  const fs::path folder = fs::absolute(model_).parent_path();
  const std::string outside = fmt::format(
      "its weights are in '{}', which is outside the model's folder; weights are read only from there",
      location);
  if (relative.is_absolute() || std::count(relative.begin(), relative.end(), "..") > 0) {
    throw InputError(outside);
  }
  std::error_code error;
  const fs::path path = fs::canonical(folder / relative, error);
  // In Hugging Face's cache, the model and its weights are both links into one folder of blobs.
  if (!error && !is_within(path, fs::canonical(folder)) &&
      !is_within(path, fs::canonical(model_).parent_path())) {
    throw InputError(outside);
  }
  if (error || !fs::is_regular_file(path)) {
    throw InputError(
        fmt::format("its weights are in '{}', which is missing; put that file beside the model", location));
  }
  return path;
}

std::string ModelBytes::read_beside(const std::string& location, std::int64_t offset, std::int64_t length) {
  const fs::path path = confined(location);
  const auto size = static_cast<std::int64_t>(fs::file_size(path));
  if (offset < 0 || offset > size - length) {
    throw InputError(
        fmt::format("its weights are {} bytes at {} in '{}', which has only {}; that file is cut "
                    "short, or another model's",
                    length, offset, location, size));
  }
  return hashed(read_part(path, offset, length));
}

std::string ModelBytes::hashed(std::string bytes) {
  hash_ = content_hash(hash_, bytes);
  return bytes;
}

std::string ModelBytes::fingerprint() const {
  return fmt::format("{:016x}", hash_);
}

} // namespace ridgeline::importers::models
