#include "core/base/files/gzip_bomb.h"

#include "core/base/error.h"

#include <fmt/core.h>
#include <zlib.h>

namespace ridgeline {

void refuse_gzip_bomb(const std::filesystem::path& path, gzFile_s* file, std::int64_t unpacked_bytes) {
  constexpr std::int64_t harmless_bytes = 32 << 20;
  constexpr std::int64_t max_ratio = 200;
  // A pipe has no offset.
  if (const std::int64_t packed_bytes = unpacked_bytes > harmless_bytes ? gzoffset(file) : -1;
      packed_bytes >= 0 && unpacked_bytes / max_ratio > packed_bytes) {
    throw InputError(fmt::format("cannot read {}: it unpacks to over {} times its size; if you trust it, "
                                 "unpack it with gunzip first",
                                 path.string(), max_ratio));
  }
}

} // namespace ridgeline
