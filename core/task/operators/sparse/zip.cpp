#include "core/task/operators/sparse/zip.h"

#include "core/base/error.h"

#include <fmt/core.h>
#include <zip.h>

#include <algorithm>

namespace ridgeline {

void Zip::Discard::operator()(zip* archive) const {
  zip_discard(archive);
}

Zip::Zip(std::string name, std::string bytes) : name_(std::move(name)), bytes_(std::move(bytes)) {
  zip_error_t error;
  zip_error_init(&error);
  const std::unique_ptr<zip_error_t, decltype(&zip_error_fini)> error_owner(&error, zip_error_fini);
  if (zip_source_t* source = zip_source_buffer_create(bytes_.data(), bytes_.size(), 0, &error)) {
    archive_.reset(zip_open_from_source(source, ZIP_RDONLY, &error));
    if (!archive_) {
      zip_source_free(source);
    }
  }
  if (!archive_) {
    fail(fmt::format("is cut short or damaged, or is no zip file ({})", zip_error_strerror(&error)));
  }
}

void Zip::fail(const std::string& cause) const {
  throw InputError(name_ + " " + cause);
}

bool Zip::has(const std::string& member) const {
  return zip_name_locate(archive_.get(), member.c_str(), 0) >= 0;
}

std::string Zip::unpack(const std::string& member, std::uint64_t max_bytes) const {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen(archive_.get(), member.c_str(), 0),
                                                                zip_fclose);
  zip_stat_t entry;
  if (!file || zip_stat(archive_.get(), member.c_str(), 0, &entry) != 0) {
    fail(fmt::format("has a member, {}, that cannot be unpacked ({})", member, zip_strerror(archive_.get())));
  }
  std::string result(std::min<std::uint64_t>(entry.size, max_bytes), '\0');
  char beyond = 0;
  // libzip compares the CRC only when a read meets the member's end.
  if (zip_fread(file.get(), result.data(), result.size()) != std::ssize(result) ||
      (result.size() == entry.size && zip_fread(file.get(), &beyond, 1) != 0)) {
    fail("is damaged in " + member);
  }
  return result;
}

} // namespace ridgeline
