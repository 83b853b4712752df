#include "core/explain/traffic/plan_steps.h"

namespace ridgeline::analysis {

bool is_guard(const schedule::CpuPlan& plan, const schedule::Step& step) {
  const auto* once = std::get_if<schedule::PackOnce>(&step.work);
  return plan.buffers[once != nullptr ? once->compute.nest.write.buffer : step.written()].is_guard;
}

bool is_packed_once(const schedule::Compute& compute, int read) {
  return compute.packings[read] && compute.side_of(read).pack == schedule::Pack::once;
}

double packed_bytes(const schedule::CpuPlan& plan, const schedule::Compute& compute, int read) {
  const schedule::Packing& packing = compute.packings[read].value();
  const schedule::Side& side = compute.side_of(read);
  const std::int64_t panels = packing.by_blocks
                                  ? std::ssize(compute.nest.sparsity->pattern->places) * side.along
                              : is_packed_once(compute, read) ? compute.roles.batch * side.tiles
                                                              : side.block;
  return static_cast<double>(panels) * static_cast<double>(packing.panel_elements) * size_of(plan.type);
}

std::set<int> buffers_read(const schedule::Step& step) {
  std::set<int> buffers;
  if (const auto* copy = std::get_if<schedule::Copy>(&step.work)) {
    for (const tensor::Access& read : tensor::Stage{.reads = {copy->source}}.all_reads()) {
      buffers.insert(read.tensor);
    }
  } else if (const auto* compute = std::get_if<schedule::Compute>(&step.work)) {
    for (const schedule::Operand& read : compute->nest.reads) {
      buffers.insert(read.buffer);
    }
  }
  return buffers;
}

} // namespace ridgeline::analysis
