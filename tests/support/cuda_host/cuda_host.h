// Runs CUDA text on the host, with each thread as a fibre. A thread runs alone until it reaches a barrier, so
// a missing one gives a wrong answer every time. Misaligned accesses, barriers that can never open and writes
// past the dynamic shared memory end the launch.
#pragma once

#include "core/base/files/file.h"
#include "core/space/trial/unit.h"

#include <memory>

namespace cuda_host {
struct Entry;
}

namespace ridgeline::testing {

// The bytes of a shared library. A kernel's name may have template arguments: "f<4>". Of NVRTC's flags it
// uses include paths and macros. Throws WorkError with the compiler's log.
[[nodiscard]] std::string compile_for_host(const std::string& source, const std::vector<std::string>& kernels,
                                           const std::vector<std::string>& flags);

class HostModule {
public:
  // Throws WorkError unless `image` is from compile_for_host.
  explicit HostModule(const std::string& image);

  [[nodiscard]] std::vector<std::string> kernels() const;
  [[nodiscard]] std::vector<std::size_t> parameter_sizes(const std::string& kernel) const;
  // `parameters` points at each one's value, as for cuLaunchKernel. Throws WorkError at a fault.
  void launch(const std::string& kernel, Extent grid, Extent block, std::int64_t shared_bytes,
              void** parameters);
  // A __constant__ or __device__ variable, or null.
  [[nodiscard]] void* symbol(const std::string& name);

private:
  [[nodiscard]] const cuda_host::Entry& entry(const std::string& kernel) const;

  MemoryFile file_;
  std::shared_ptr<void> library_;
  const cuda_host::Entry* entries_ = nullptr;
};

} // namespace ridgeline::testing
