// The C++ type that stands for each Type in memory.
#pragma once

#include "core/base/half.h"
#include "core/base/type.h"

#include <type_traits>

namespace ridgeline::tensor {

template <std::uint16_t (*encode)(float), float (*decode)(std::uint16_t)>
struct Half {
  explicit Half(double value) : bits(encode(static_cast<float>(value))) {}
  operator double() const { return decode(bits); } // NOLINT(*-explicit-*): it stands for a number.
  std::uint16_t bits;
};

// Calls `visit` with `data` as a pointer to its elements. A truth value is a byte.
template <typename Void, typename Visit>
decltype(auto) with_elements(Type type, Void* data, Visit visit) {
  const auto as = [&]<typename T>(std::type_identity<T>) {
    return visit(static_cast<std::conditional_t<std::is_const_v<Void>, const T, T>*>(data));
  };
  switch (type) {
  case Type::i8:
    return as(std::type_identity<std::int8_t>());
  case Type::u8:
  case Type::boolean:
    return as(std::type_identity<std::uint8_t>());
  case Type::i16:
    return as(std::type_identity<std::int16_t>());
  case Type::u16:
    return as(std::type_identity<std::uint16_t>());
  case Type::i32:
    return as(std::type_identity<std::int32_t>());
  case Type::u32:
    return as(std::type_identity<std::uint32_t>());
  case Type::i64:
  case Type::u64:
    return as(std::type_identity<std::int64_t>());
  case Type::f16:
    return as(std::type_identity<Half<to_f16, from_f16>>());
  case Type::bf16:
    return as(std::type_identity<Half<to_bf16, from_bf16>>());
  case Type::f32:
    return as(std::type_identity<float>());
  default:
    return as(std::type_identity<double>());
  }
}

} // namespace ridgeline::tensor
