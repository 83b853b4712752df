// What a kernel is built for. A builder needs this and no device.
#pragma once

#include <cstdint>
#include <string>

namespace ridgeline {

struct Target {
  // The vector instructions: "avx512" (F, VL, BW and DQ), "avx2" (with FMA) or "sse2".
  std::string isa;
  int threads = 1;
  // Data caches, as one core sees them.
  std::int64_t l1_bytes = 32 << 10;
  std::int64_t l2_bytes = 512 << 10;
  std::int64_t l3_bytes = 8 << 20;

  [[nodiscard]] int vector_bytes() const { return isa == "avx512" ? 64 : isa == "avx2" ? 32 : 16; }
  [[nodiscard]] int vector_registers() const { return isa == "avx512" ? 32 : 16; }
  bool operator==(const Target&) const = default;
};

} // namespace ridgeline
