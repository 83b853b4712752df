// The names of kernels, calls and copies, as people read them.
#pragma once

#include <string>
#include <string_view>

namespace ridgeline::trace {

// Any other text comes back as it is.
[[nodiscard]] std::string demangled(std::string_view name);
// "void ns::gemm<float, 4>(float*, int)" gives "gemm".
[[nodiscard]] std::string_view short_name(std::string_view name);
// "cudaMalloc_v3020" gives "cudaMalloc". As in Nsight Systems, only a version of four characters is cut.
[[nodiscard]] std::string_view without_version(std::string_view call);
// "[CUDA memcpy Host-to-Device]", for a kind of copy as CUPTI and Nsight Systems number them.
[[nodiscard]] std::string copy_name(long kind);
// For a kind of memory as Nsight Systems numbers them.
[[nodiscard]] const char* memory_name(long kind);
[[nodiscard]] const char* wait_name(long kind);
inline constexpr const char* memset_name = "[CUDA memset]";

} // namespace ridgeline::trace
