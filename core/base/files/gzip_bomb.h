// Stops a small gzip file from costing much time or memory. Real traces and caches unpack to under 50 times
// their size, and a file that only repeats itself to 300 times or more.
#pragma once

#include <cstdint>
#include <filesystem>

struct gzFile_s;

namespace ridgeline {

// Call it as the file is read. Throws InputError.
void refuse_gzip_bomb(const std::filesystem::path& path, gzFile_s* file, std::int64_t unpacked_bytes);

} // namespace ridgeline
