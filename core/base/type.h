// The types of elements: in a task's tensors, a model's values, and the buffers of a user's kernel.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ridgeline {

// A `boolean` is one byte. It is written as 0 or 1, and any other byte reads as 1.
enum class Type : std::uint8_t { i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, boolean };

[[nodiscard]] const char* to_string(Type type);
[[nodiscard]] std::optional<Type> parse_type(std::string_view name);
[[nodiscard]] std::vector<std::string> all_type_names();
// As NumPy and PyTorch have it: "float32".
[[nodiscard]] std::string numpy_name(Type type);
[[nodiscard]] int size_of(Type type);
[[nodiscard]] inline bool is_real(Type type) {
  return type >= Type::f16 && type <= Type::f64;
}
[[nodiscard]] inline bool is_integer(Type type) {
  return !is_real(type);
}
[[nodiscard]] inline bool is_byte(Type type) {
  return type == Type::i8 || type == Type::u8;
}
[[nodiscard]] inline bool is_half(Type type) {
  return type == Type::f16 || type == Type::bf16;
}
[[nodiscard]] bool is_signed(Type type);

// What a result that is not a whole number has, beside values of this type.
[[nodiscard]] inline Type real_type(Type type) {
  return type == Type::f64 ? Type::f64 : Type::f32;
}
// What a kernel computes in: i32, i64, f32 or f64. The other types are for storage.
[[nodiscard]] inline Type arithmetic_type(Type type) {
  return is_real(type) ? real_type(type) : size_of(type) < 4 || type == Type::i32 ? Type::i32 : Type::i64;
}

// The lowest and the highest finite value. A long double holds every value of every type exactly.
[[nodiscard]] long double lowest_of(Type type);
[[nodiscard]] long double highest_of(Type type);
// Whether `value` is within the type's range, and whole if the type is.
[[nodiscard]] bool holds(Type type, long double value);
// Whether `type` holds every value of `other` exactly.
[[nodiscard]] bool holds_all(Type type, Type other);
// The value of a whole type that has the low bits of `value`.
[[nodiscard]] std::int64_t wrapped(Type type, std::int64_t value);

[[nodiscard]] long double load(Type type, const void* from);
// The bytes of a value that the type holds.
[[nodiscard]] std::string bytes_of(Type type, long double value);

} // namespace ridgeline
