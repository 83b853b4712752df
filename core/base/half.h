// The two 16-bit floating types, as bits. Conversions round to the nearest, ties to even, as devices do.
#pragma once

#include <bit>
#include <cstdint>

namespace ridgeline {

[[nodiscard]] inline float from_bf16(std::uint16_t bits) {
  return std::bit_cast<float>(std::uint32_t{bits} << 16);
}

[[nodiscard]] inline std::uint16_t to_bf16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
  return static_cast<std::uint16_t>(is_nan ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

[[nodiscard]] inline float from_f16(std::uint16_t bits) {
  const std::uint32_t moved = (bits & 0x7fffU) << 13;
  const float size = (bits & 0x7c00) == 0x7c00 ? std::bit_cast<float>(moved | 0x7f800000)
                     : (bits & 0x7c00) == 0    ? static_cast<float>(bits & 0x3ff) * 0x1p-24F
                                               : std::bit_cast<float>(moved + (112U << 23));
  return (bits & 0x8000) != 0 ? -size : size;
}

[[nodiscard]] inline std::uint16_t to_f16(float value) {
  const std::uint32_t sign = std::bit_cast<std::uint32_t>(value) >> 16 & 0x8000;
  const std::uint32_t size = std::bit_cast<std::uint32_t>(value) & 0x7fffffff;
  if (size >= 143U << 23) {
    return static_cast<std::uint16_t>(sign | (size > 0x7f800000 ? 0x7e00 : 0x7c00));
  }
  if (size < 113U << 23) {
    // Adding a half lets the CPU round to a multiple of 2^-24, the step between subnormals.
    const auto sum = std::bit_cast<std::uint32_t>(std::bit_cast<float>(size) + 0.5F);
    return static_cast<std::uint16_t>(sign | (sum & 0x7ff));
  }
  return static_cast<std::uint16_t>(sign | (size - (112U << 23) + 0xfff + (size >> 13 & 1)) >> 13);
}

} // namespace ridgeline
