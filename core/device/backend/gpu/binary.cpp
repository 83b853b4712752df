#include "core/device/backend/gpu/binary.h"

#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::gpu {
namespace {

constexpr std::size_t max_log_bytes = 16000;

std::string with_cause_first(const std::string& whole) {
  const std::string log(trim(std::string_view(whole).substr(0, max_log_bytes)));
  const std::vector<std::string> lines = split(log, '\n');
  const auto cause = std::ranges::find_if(lines, [](const std::string& line) {
    return line.find("error:") != std::string::npos || line.find("error   :") != std::string::npos ||
           line.find("undefined reference") != std::string::npos;
  });
  return cause == lines.end() || cause == lines.begin() ? log : *cause + "\n\n" + log;
}

std::optional<std::string> launch_fault(const Launch& launch, const Gpu& gpu, const Resources& used) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (launch.block[axis] < 1 || launch.block[axis] > gpu.max_block[axis]) {
      return fmt::format("a block is {} threads along {}, and the device allows 1 to {}", launch.block[axis],
                         "xyz"[axis], gpu.max_block[axis]);
    }
    if (launch.grid[axis] < 1 || launch.grid[axis] > gpu.max_grid[axis]) {
      return fmt::format("the grid is {} blocks along {}, and the device allows 1 to {}", launch.grid[axis],
                         "xyz"[axis], gpu.max_grid[axis]);
    }
  }
  const std::int64_t threads = volume(launch.block);
  if (threads > gpu.max_threads) {
    return fmt::format("a block has {} threads, and the device allows {}", threads, gpu.max_threads);
  }
  if (used.max_threads >= 0 && threads > used.max_threads) {
    return fmt::format("a block has {} threads, and {} allows {}", threads,
                       used.registers > 0 ? fmt::format("with {} registers each the device", used.registers)
                                          : "this build of the kernel",
                       used.max_threads);
  }
  if (const std::int64_t shared = launch.shared_bytes + std::max<std::int64_t>(used.shared_bytes, 0);
      shared > gpu.shared_bytes) {
    return fmt::format("a block needs {} bytes of shared memory, and the device allows {}", shared,
                       gpu.shared_bytes);
  }
  return std::nullopt;
}

} // namespace

BuildError::BuildError(const std::string& log) : WorkError(with_cause_first(log)) {}

std::optional<std::string> limit_fault(const Unit& unit, const Gpu& gpu,
                                       const std::vector<Resources>& resources) {
  for (std::size_t i = 0; i < unit.launches.size(); ++i) {
    if (auto fault = launch_fault(unit.launches[i], gpu, i < resources.size() ? resources[i] : Resources())) {
      return fault;
    }
  }
  return std::nullopt;
}

} // namespace ridgeline::gpu
