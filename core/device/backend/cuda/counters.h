// A GPU's hardware counters, through CUPTI. Reading them replays each kernel, so it is never timed.
#pragma once

#include "core/device/backend/cuda/driver.h"
#include "core/device/backend/gpu/shared_library.h"

namespace ridgeline::cuda {

class Counters {
public:
  // For the current context, `context`, on GPU `index`. Throws WorkError, which says how to get permission
  // if that is what is missing.
  Counters(int index, Handle context);

  // Over the kernels that `work` launches and waits for, as a trial's metrics. Empty if it launches none.
  [[nodiscard]] std::map<std::string, double> read(const std::function<void()>& work);

private:
  template <typename Parameters>
  Parameters call(const char* name, Parameters parameters) const;
  using Object = std::unique_ptr<void, std::function<void(void*)>>;
  [[nodiscard]] Object own(void* object, const char* release) const;
  [[nodiscard]] std::vector<std::uint8_t> collect(const std::function<void()>& work);

  gpu::SharedLibrary library_;
  Handle context_;
  std::vector<std::uint8_t> availability_;
  Object host_;
  std::vector<std::uint8_t> config_;
};

} // namespace ridgeline::cuda
