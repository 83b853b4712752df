// For a GPU and for a user's kernel. A CPU's loops are in cpu_traffic.cpp.
#include "core/explain/traffic/traffic.h"

#include "core/compiler/schedule/gpu/plan.h"
#include "core/explain/traffic/footprint.h"

namespace ridgeline::analysis {
namespace {

namespace gpu = schedule::gpu;

// A block reads each element that its tile needs once, and keeps it in shared memory or its nearest cache.
double block_bytes(const gpu::GpuPlan& plan, const gpu::GpuKernel& kernel) {
  const gpu::Traits traits(kernel.nest, plan.buffers);
  const gpu::Geometry geometry(traits, kernel.tiling);
  const auto bytes_of = [&](const gpu::Access& access) {
    const std::array<std::int64_t, 4> passes{traits.extents[gpu::batch], geometry.row_blocks,
                                             geometry.column_blocks, kernel.tiling.split};
    const ir::Buffer& buffer =
        plan.buffers[access.parts.empty() ? access.buffer : access.parts[access.main_part].buffer];
    double bytes = buffer.memory == ir::Memory::shared ? 0 : size_of(buffer.type);
    for (const gpu::Group group : gpu::all_groups) {
      bytes *= static_cast<double>(access.uses[group] ? traits.extents[group] : passes[group]);
    }
    return bytes;
  };
  double bytes = bytes_of(kernel.nest.write);
  for (const gpu::Access& read : kernel.nest.reads) {
    bytes += bytes_of(read);
  }
  return bytes * static_cast<double>(kernel.membership.group ? kernel.membership.group->turns() : 1);
}

} // namespace

Traffic estimate_traffic(const gpu::GpuPlan& plan, const Target& target, bool cold) {
  Traffic traffic{.levels = {{"cache"}, {"memory"}}};
  double scratch_bytes = 0;
  for (const ir::Buffer& buffer : plan.buffers) {
    (buffer.memory == ir::Memory::argument ? traffic.data_bytes : scratch_bytes) +=
        buffer.memory == ir::Memory::shared ? 0 : buffer.bytes();
  }
  for (const gpu::GpuKernel& kernel : plan.kernels) {
    traffic.levels[0].bytes += block_bytes(plan, kernel);
  }
  const double kept =
      cold ? 0 : kept_share(traffic.data_bytes + scratch_bytes, static_cast<double>(target.l3_bytes));
  traffic.levels[1].bytes = (1 - kept) * (traffic.data_bytes + 2 * scratch_bytes);
  return traffic;
}

Traffic declared_traffic(double bytes, const Target& target, bool cold) {
  using Caches = std::vector<std::pair<const char*, std::int64_t>>;
  const Caches caches = target.gpu ? Caches{{"cache", target.l3_bytes}}
                                   : Caches{{"L1", target.l1_bytes * target.threads},
                                            {"L2", target.l2_bytes * target.threads},
                                            {"L3", target.l3_bytes}};
  for (const auto& [name, capacity] : caches) {
    if (!cold && bytes <= static_cast<double>(capacity)) {
      return {{{name, bytes}}, bytes};
    }
  }
  return {{{"memory", bytes}}, bytes};
}

} // namespace ridgeline::analysis
