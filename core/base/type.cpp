#include "core/base/type.h"

#include "core/base/half.h"

#include <array>
#include <cmath>
#include <cstring>
#include <limits>

namespace ridgeline {
namespace {

constexpr std::array names{"i8",  "u8",  "i16",  "u16", "i32", "u32", "i64",
                           "u64", "f16", "bf16", "f32", "f64", "bool"};
constexpr std::array sizes{1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, 1};

template <typename T>
T read(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename T>
std::string written(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

} // namespace

const char* to_string(Type type) {
  return names.at(static_cast<std::size_t>(type));
}

std::optional<Type> parse_type(std::string_view name) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (name == names[i]) {
      return static_cast<Type>(i);
    }
  }
  return std::nullopt;
}

std::vector<std::string> all_type_names() {
  return {names.begin(), names.end()};
}

std::string numpy_name(Type type) {
  const char* kind = type == Type::bf16 ? "bfloat"
                     : is_real(type)    ? "float"
                     : is_signed(type)  ? "int"
                                        : "uint";
  return type == Type::boolean ? "bool" : kind + std::to_string(8 * size_of(type));
}

int size_of(Type type) {
  return sizes.at(static_cast<std::size_t>(type));
}

bool is_signed(Type type) {
  return *to_string(type) != 'u' && type != Type::boolean;
}

long double lowest_of(Type type) {
  return is_real(type) ? -highest_of(type) : is_signed(type) ? -highest_of(type) - 1 : 0;
}

long double highest_of(Type type) {
  switch (type) {
  case Type::boolean:
    return 1;
  case Type::f16:
    return 65504;
  case Type::bf16:
    return from_bf16(0x7f7f);
  case Type::f32:
    return std::numeric_limits<float>::max();
  case Type::f64:
    return std::numeric_limits<double>::max();
  default:
    return UINT64_MAX >> (64 - 8 * size_of(type) + (is_signed(type) ? 1 : 0));
  }
}

std::int64_t wrapped(Type type, std::int64_t value) {
  const int spare = 64 - 8 * size_of(type);
  const std::uint64_t top = static_cast<std::uint64_t>(value) << spare;
  return is_signed(type) ? static_cast<std::int64_t>(top) >> spare : static_cast<std::int64_t>(top >> spare);
}

long double load(Type type, const void* from) {
  switch (type) {
  case Type::f16:
    return from_f16(read<std::uint16_t>(from));
  case Type::bf16:
    return from_bf16(read<std::uint16_t>(from));
  case Type::f32:
    return read<float>(from);
  case Type::f64:
    return read<double>(from);
  default:
    break;
  }
  std::int64_t bits = 0;
  std::memcpy(&bits, from, size_of(type));
  return type == Type::u64       ? static_cast<long double>(static_cast<std::uint64_t>(bits))
         : type == Type::boolean ? static_cast<long double>(bits != 0)
                                 : static_cast<long double>(wrapped(type, bits));
}

bool holds(Type type, long double value) {
  const bool is_inside = value >= lowest_of(type) && value <= highest_of(type);
  return is_real(type) ? is_inside || !std::isfinite(value) : is_inside && value == std::floor(value);
}

bool holds_all(Type type, Type other) {
  if (is_real(type)) {
    return type == other || size_of(type) > size_of(other);
  }
  return is_integer(other) && holds(type, lowest_of(other)) && holds(type, highest_of(other));
}

std::string bytes_of(Type type, long double value) {
  switch (type) {
  case Type::f16:
    return written(to_f16(static_cast<float>(value)));
  case Type::bf16:
    return written(to_bf16(static_cast<float>(value)));
  case Type::f32:
    return written(static_cast<float>(value));
  case Type::f64:
    return written(static_cast<double>(value));
  default:
    return (value < 0 ? written(static_cast<std::int64_t>(value))
                      : written(static_cast<std::uint64_t>(value)))
        .substr(0, size_of(type));
  }
}

} // namespace ridgeline
