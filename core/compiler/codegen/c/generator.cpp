#include "core/compiler/codegen/c/generator.h"

#include "core/compiler/codegen/c/kernel.h"

namespace ridgeline::codegen {

GpuGenerator::GpuGenerator(const tensor::Program& program, const Target& target)
    : scheduler_(program, target), gpu_(target.gpu.value()) {}

Unit GpuGenerator::unit(const Config& config) const {
  const schedule::gpu::GpuPlan plan = scheduler_.plan(config);
  Unit result{.language = generated_language(gpu_.api)};
  gpu::Writer out(gpu_);
  for (const schedule::gpu::GpuKernel& kernel : plan.kernels) {
    if (!result.launches.empty()) {
      out.line("");
    }
    result.launches.push_back(gpu::write_kernel(out, plan, kernel, gpu_));
  }
  for (std::size_t buffer = plan.arguments; buffer < plan.buffers.size(); ++buffer) {
    result.scratch_bytes.push_back(plan.buffers[buffer].elements * size_of(plan.buffers[buffer].type));
    if (const std::vector<double>& table = plan.buffers[buffer].table; !table.empty()) {
      result.tables.push_back({static_cast<int>(buffer), {table.begin(), table.end()}});
    }
    if (plan.buffers[buffer].flag == tensor::Flag::bad_index) {
      result.status = static_cast<int>(buffer);
    }
  }
  result.source = out.text();
  return result;
}

} // namespace ridgeline::codegen
