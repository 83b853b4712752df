#include "core/task/npy.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

namespace ridgeline {
namespace {

constexpr std::int64_t max_header_bytes = 1 << 16;

// What follows 'KEY': in the header's dictionary.
std::string_view after_key(std::string_view header, std::string_view key) {
  const std::size_t at = header.find(':', header.find(key));
  return at == std::string_view::npos ? "" : trim(header.substr(at + 1));
}

// From "'<f4', ...". A bool is a byte.
std::optional<Type> element_of(std::string_view rest) {
  if (rest.size() < 5 || rest[4] != rest[0] || !is_digit(rest[3]) || (rest[1] == '>' && rest[3] != '1')) {
    return std::nullopt;
  }
  return parse_type(fmt::format("{}{}", rest[2] == 'b' ? 'u' : rest[2], 8 * (rest[3] - '0')));
}

} // namespace

NpyHeader read_npy_header(std::string_view start, const std::string& name) {
  if (start.size() < 12 || !start.starts_with("\x93NUMPY")) {
    throw InputError(name + " is not a .npy file; numpy.save writes one");
  }
  const bool wide = start[6] != 1;
  NpyHeader result{.bytes = (wide ? 12 : 10) +
                            static_cast<std::int64_t>(load(wide ? Type::u32 : Type::u16, &start[8]))};
  const std::string_view header = start.substr(0, result.bytes).substr(10);
  const std::string_view shape = after_key(header, "shape");
  if (result.bytes > std::ssize(start) || !shape.starts_with('(') ||
      shape.find(')') == std::string_view::npos) {
    throw InputError(name + " has a damaged header");
  }
  for (const std::string& word : split(shape.substr(1, shape.find(')') - 1), ',')) {
    if (trim(word).empty()) {
      continue;
    }
    const std::optional<std::int64_t> size = parse_integer(trim(word));
    if (!size || *size < 0 || __builtin_mul_overflow(result.count, *size, &result.count)) {
      throw InputError(name + " has a damaged header");
    }
    result.shape.push_back(*size);
  }
  result.type = element_of(after_key(header, "descr"));
  result.is_fortran = after_key(header, "fortran_order").starts_with("True");
  return result;
}

std::string npy_header(Type type, const std::vector<std::int64_t>& shape) {
  constexpr std::size_t lead_bytes = 10;
  constexpr std::size_t alignment = 64;
  std::string text = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': (",
                                 is_real(type)     ? 'f'
                                 : is_signed(type) ? 'i'
                                                   : 'u',
                                 size_of(type));
  for (const std::int64_t size : shape) {
    text += fmt::format("{}, ", size);
  }
  // The space before the bracket tells this file from one of NumPy's; see own_files.cpp.
  text += shape.empty() ? " ), }" : "), }";
  text.append(alignment - 1 - (lead_bytes + text.size()) % alignment, ' ').push_back('\n');
  return std::string("\x93NUMPY\x01\x00", 8) + bytes_of(Type::u16, text.size()) + text;
}

NpyFile read_npy(const std::filesystem::path& path) {
  const auto refusal = [&](std::string_view cause) {
    return InputError(fmt::format("{} {}", path.string(), cause));
  };
  std::error_code error;
  const auto file_bytes = static_cast<std::int64_t>(file_size(path, error));
  std::ifstream file;
  if (!error) {
    file.open(path, std::ios::binary);
  }
  if (!file.is_open()) {
    throw refusal("cannot be read: " + (error ? error.message() : std::strerror(errno)));
  }
  std::string start(std::min(file_bytes, max_header_bytes), '\0');
  file.read(start.data(), std::ssize(start));
  const NpyHeader header = read_npy_header(start, path.string());
  if (!header.type) {
    throw refusal("must hold little-endian whole or real numbers; convert it with astype");
  }
  if (header.is_fortran &&
      std::ranges::count_if(header.shape, [](std::int64_t size) { return size > 1; }) > 1) {
    throw refusal("is in Fortran order; save numpy.ascontiguousarray of it");
  }
  if (header.count > (file_bytes - header.bytes) / size_of(*header.type)) {
    throw refusal("is cut short");
  }
  return {*header.type, header.count, {absolute(path).string(), header.bytes}};
}

} // namespace ridgeline
