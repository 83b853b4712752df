#include "core/compiler/codegen/llvm/kernel.h"

#include "core/compiler/codegen/llvm/blocks.h"
#include "core/compiler/codegen/llvm/copy.h"
#include "core/runtime/runtime.h"

namespace ridgeline::codegen {

namespace {

std::string name_of(const schedule::CpuPlan& plan, const schedule::Step& step) {
  if (const auto* once = std::get_if<schedule::PackOnce>(&step.work)) {
    return "pack." + once->compute.nest.name;
  }
  const auto* compute = std::get_if<schedule::Compute>(&step.work);
  return compute == nullptr                      ? "copy"
         : plan.buffers[step.written()].is_guard ? "guard"
                                                 : "compute." + compute->nest.name;
}

void emit_step(Ir& ir, const schedule::CpuPlan& plan, const schedule::Step& step, const Int& part) {
  if (const auto* copy = std::get_if<schedule::Copy>(&step.work)) {
    emit_copy(ir, plan, *copy, part, step.parts);
  } else if (const auto* once = std::get_if<schedule::PackOnce>(&step.work)) {
    emit_pack_once(ir, plan, once->compute);
  } else {
    emit_compute(ir, plan, std::get<schedule::Compute>(step.work), part);
  }
}

Int is_any_raised(Ir& ir, const schedule::CpuPlan& plan, const std::vector<int>& flags) {
  Int raised = 0;
  for (const int flag : flags) {
    raised = raised + ir.load_whole(buffer_start(ir, plan, flag));
  }
  return 0 < raised;
}

} // namespace

llvm::Module& emit_kernel(Ir& ir, const schedule::CpuPlan& plan) {
  Launch launch{.threads = 1,
                .shared_bytes = plan.shared_bytes + RL_MOVABLE,
                .scratch_bytes = plan.scratch_bytes,
                .setup_steps = std::ssize(plan.setup)};
  // Those that the steps so far can have raised. One that a call skips may be left from an earlier call, but
  // then one before it is up.
  std::vector<int> flags;
  for (const auto* steps : {&plan.setup, &plan.steps, &plan.fallback}) {
    const bool is_fallback = steps == &plan.fallback;
    for (const schedule::Step& step : *steps) {
      launch.parts.push_back(step.parts);
      launch.threads = step.parts > 1 ? plan.target.threads : launch.threads;
      ir.add_step((is_fallback ? "fallback." : "") + name_of(plan, step), [&](const Int& part) {
        const std::function<void()> work = [&] { emit_step(ir, plan, step, part); };
        ir.choose(steps == &plan.setup ? Int(0) : is_any_raised(ir, plan, flags),
                  is_fallback ? work : nullptr, is_fallback ? nullptr : work);
      });
      const tensor::Flag flag = step.written() < 0 ? tensor::Flag::none : plan.buffers[step.written()].flag;
      if (flag == tensor::Flag::falls_back) {
        flags.push_back(step.written());
      } else if (flag == tensor::Flag::bad_index) {
        launch.status_offset = plan.offsets[step.written()];
      }
    }
  }
  launch.parts.push_back(plan.kept_bytes);
  return ir.finish(launch);
}

} // namespace ridgeline::codegen
