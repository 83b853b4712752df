// A GPU's clocks, power, temperature and energy, through NVML. What NVML or the GPU lacks is left out.
#pragma once

#include "core/device/backend/cuda/signatures.h"

#include <functional>
#include <map>
#include <optional>
#include <string>

namespace ridgeline::cuda {

class Sensors {
public:
  // NVML numbers GPUs in another order than CUDA, and ignores CUDA_VISIBLE_DEVICES, so it takes the address.
  explicit Sensors(const std::string& bus_id);
  // By NVML's own number, which is that of nvidia-smi.
  explicit Sensors(unsigned index);

  [[nodiscard]] std::map<std::string, double> read() const;
  [[nodiscard]] std::optional<double> energy_j() const;

private:
  [[nodiscard]] bool start();

  RIDGELINE_NVML_FUNCTIONS(RIDGELINE_DECLARE)
  Handle gpu_info_ = nullptr;
};

// Reads every GPU's clocks and power, as a trace's counters.
[[nodiscard]] std::function<std::map<std::string, double>()> gpu_counters();

} // namespace ridgeline::cuda
