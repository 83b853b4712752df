// The language that a kernel is written in, and the API through which a GPU is driven. They are separate
// types because several languages can run through one API.
#pragma once

#include <cstdint>
#include <optional>

namespace ridgeline {

enum class Language : std::uint8_t { c, cpp, cuda, opencl };
enum class GpuApi : std::uint8_t { cuda, opencl };

// "c", "c++", "cuda" or "opencl".
[[nodiscard]] const char* to_string(Language language);
// "cuda" or "opencl", as a device's name starts.
[[nodiscard]] const char* to_string(GpuApi api);

// Empty for a language that runs on the CPU.
[[nodiscard]] std::optional<GpuApi> api_of(Language language);
// The language of the kernels that Ridgeline itself generates for such a device.
[[nodiscard]] Language generated_language(GpuApi api);

} // namespace ridgeline
