// What a kernel is built for. A builder needs this and no device.
#pragma once

#include "core/space/trial/accuracy.h"
#include "core/space/trial/unit.h"

namespace ridgeline {

// The limits of a CUDA or OpenCL device.
struct Gpu {
  GpuApi api = GpuApi::cuda;
  int architecture = 0; // 90 for sm_90; 0 in OpenCL.
  bool is_cpu = false;  // An OpenCL device that runs on the host's cores.
  bool has_f64 = true;
  int compute_units = 1;
  int vector_bytes = 16;           // The widest vector that one thread should use.
  std::int64_t max_threads = 1024; // In a block.
  Extent max_block{1024, 1024, 64};
  Extent max_grid{2147483647, 65535, 65535};
  std::int64_t shared_bytes = 48 << 10; // For a block. In CUDA, what is past 48 KiB must be dynamic.
  std::int64_t max_buffer_bytes = 0;
  double rated_bytes_per_s = 0; // From the memory's clock and width; 0 if those are unknown.

  bool operator==(const Gpu&) const = default;
};

struct Target {
  // The vector instructions: "avx512" (F, VL, BW and DQ), "avx2" (with FMA), "sse2" or AArch64's "neon". For
  // a GPU, "sm_90" and the like, or "opencl".
  std::string isa;
  int threads = 1;
  // Data caches, as one core sees them.
  std::int64_t l1_bytes = 32 << 10;
  std::int64_t l2_bytes = 512 << 10;
  std::int64_t l3_bytes = 8 << 20;
  std::optional<Gpu> gpu; // Empty for the `cpu` device.
  Accuracy accuracy = Accuracy::standard;

  [[nodiscard]] int vector_bytes() const { return isa == "avx512" ? 64 : isa == "avx2" ? 32 : 16; }
  [[nodiscard]] int vector_registers() const { return isa == "avx512" || isa == "neon" ? 32 : 16; }
  bool operator==(const Target&) const = default;
};

} // namespace ridgeline
