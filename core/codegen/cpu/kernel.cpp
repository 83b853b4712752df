#include "core/codegen/cpu/kernel.h"

#include "core/codegen/cpu/blocks.h"
#include "core/codegen/cpu/copy.h"
#include "core/runtime/runtime.h"

namespace ridgeline::codegen {

llvm::Module& emit_kernel(Ir& ir, const schedule::Plan& plan) {
  Launch launch{.threads = 1,
                .shared_bytes = plan.shared_bytes + RL_MOVABLE,
                .scratch_bytes = plan.scratch_bytes,
                .setup_steps = std::ssize(plan.setup)};
  for (const auto* steps : {&plan.setup, &plan.steps}) {
    for (const schedule::Step& step : *steps) {
      launch.parts.push_back(step.parts);
      launch.threads = step.parts > 1 ? plan.target.threads : launch.threads;
      if (const auto* copy = std::get_if<schedule::Copy>(&step.work)) {
        ir.add_step("copy", [&](const Int& part) { emit_copy(ir, plan, *copy, part, step.parts); });
      } else if (const auto* once = std::get_if<schedule::PackOnce>(&step.work)) {
        ir.add_step("pack." + once->compute.nest.name,
                    [&](const Int&) { emit_pack_once(ir, plan, once->compute); });
      } else {
        const auto& compute = std::get<schedule::Compute>(step.work);
        ir.add_step("compute." + compute.nest.name,
                    [&](const Int& part) { emit_compute(ir, plan, compute, part); });
      }
    }
  }
  launch.parts.push_back(plan.kept_bytes);
  return ir.finish(launch);
}

} // namespace ridgeline::codegen
