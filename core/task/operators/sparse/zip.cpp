#include "core/task/operators/sparse/zip.h"

#include "core/base/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#define ZLIB_CONST
#include <zlib.h>

namespace ridgeline {
namespace {

constexpr std::uint64_t entry_mark = 0x02014b50;
constexpr std::uint64_t header_mark = 0x04034b50;
// In the place of a size or an offset, it says that the true one is in the zip64 field.
constexpr std::uint64_t too_wide = 0xffffffff;
constexpr std::uint64_t stored = 0;
constexpr std::uint64_t deflated = 8;

// Whether it fills `into`.
bool inflate_into(std::string_view packed, std::string& into) {
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(std::min(packed.size(), too_wide)),
                  .next_out = reinterpret_cast<Bytef*>(into.data()),
                  .avail_out = static_cast<uInt>(into.size())};
  if (inflateInit2(&stream, -MAX_WBITS) == Z_OK) {
    inflate(&stream, Z_SYNC_FLUSH);
    inflateEnd(&stream);
  }
  return stream.avail_out == 0;
}

} // namespace

Zip::Zip(std::string name, std::string bytes) : name_(std::move(name)), bytes_(std::move(bytes)) {
  const std::size_t end = bytes_.rfind("PK\5\6");
  if (end == std::string::npos) {
    fail("is cut short, or is no zip file");
  }
  for (std::uint64_t at = number(end + 16, 4); number(at, 4) == entry_mark;) {
    at = read_entry(at);
  }
}

void Zip::fail(const std::string& cause) const {
  throw InputError(name_ + " " + cause);
}

std::string_view Zip::stretch(std::uint64_t at, std::uint64_t bytes) const {
  if (at > bytes_.size() || bytes > bytes_.size() - at) {
    fail("is damaged: its directory points past its end");
  }
  return std::string_view(bytes_).substr(at, bytes);
}

std::uint64_t Zip::number(std::uint64_t at, int bytes) const {
  std::uint64_t value = 0;
  std::memcpy(&value, stretch(at, bytes).data(), bytes);
  return value;
}

std::uint64_t Zip::read_entry(std::uint64_t at) {
  Member member{number(at + 10, 2), number(at + 16, 4), number(at + 24, 4), number(at + 20, 4),
                number(at + 42, 4)};
  const std::string_view name = stretch(at + 46, number(at + 28, 2));
  const std::uint64_t fields = at + 46 + name.size();
  const std::uint64_t fields_end = fields + number(at + 30, 2);
  for (std::uint64_t field = fields; field < fields_end; field += 4 + number(field + 2, 2)) {
    std::uint64_t wide = field + 4;
    for (std::uint64_t* value : {&member.bytes, &member.packed_bytes, &member.header}) {
      if (number(field, 2) == 1 && *value == too_wide) {
        *value = number(wide, 8);
        wide += 8;
      }
    }
  }
  members_[std::string(name)] = member;
  return fields_end + number(at + 32, 2);
}

std::string Zip::unpack(const std::string& member, std::uint64_t max_bytes) const {
  const Member& found = members_.at(member);
  if (found.method != stored && found.method != deflated) {
    fail(fmt::format("packs {} by method {}; only deflate can be read", member, found.method));
  }
  const std::uint64_t at = found.header;
  bool is_sound = number(at, 4) == header_mark;
  const std::string_view packed =
      stretch(at + 30 + number(at + 26, 2) + number(at + 28, 2), found.packed_bytes);
  std::string result(std::min({found.bytes, max_bytes, too_wide}), '\0');
  is_sound = is_sound && (found.method == stored ? packed.copy(result.data(), result.size()) == result.size()
                                                 : inflate_into(packed, result));
  if (!is_sound || (result.size() == found.bytes &&
                    crc32_z(0, reinterpret_cast<const Bytef*>(result.data()), result.size()) != found.crc)) {
    fail("is damaged in " + member);
  }
  return result;
}

} // namespace ridgeline
