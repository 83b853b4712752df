// The details that Ridgeline itself writes for an event. The keys are PyTorch's, so one reader serves all
// traces.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace ridgeline::trace {

struct KernelLaunch {
  std::array<std::int64_t, 3> grid{};
  std::array<std::int64_t, 3> block{};
  std::int64_t registers = 0;
  std::int64_t shared_bytes = 0;
  bool in_graph = false;
};

// What NVTX may add to a range or a mark.
struct Annotation {
  std::optional<std::uint32_t> colour; // ARGB.
  std::string category;
  std::string payload; // A number, as text.
};

[[nodiscard]] std::string kernel_detail(const KernelLaunch& launch);
[[nodiscard]] std::string copy_detail(std::int64_t bytes, const char* from, const char* to);
[[nodiscard]] std::string memset_detail(std::int64_t bytes, std::int64_t value);
// Empty if there is nothing to say.
[[nodiscard]] std::string annotation_detail(const Annotation& annotation);

} // namespace ridgeline::trace
