#include "core/compiler/lower/gpu/lower.h"

#include "core/compiler/ir/print.h"
#include "core/compiler/ir/verify.h"
#include "core/compiler/lower/gpu/allocate.h"
#include "core/compiler/lower/gpu/build_loops.h"
#include "core/compiler/lower/gpu/double_buffer.h"
#include "core/compiler/lower/gpu/prefetch_tiles.h"
#include "core/compiler/lower/gpu/reduce_threads.h"
#include "core/compiler/lower/gpu/stage_operands.h"
#include "core/compiler/lower/gpu/tensor_cores.h"

namespace ridgeline::lower::gpu {

ir::Module lower(const GpuPlan& plan, const Observer& observe) {
  ir::Module module = build_loops(plan);
  const auto done = [&](const char* pass) {
    if (observe) {
      observe(pass, module);
    }
  };
  done("build_loops");
  for (const auto& [name, pass] :
       {std::pair("reduce_threads", &reduce_threads), std::pair("stage_operands", &stage_operands),
        std::pair("tensor_cores", &use_tensor_cores), std::pair("prefetch_tiles", &prefetch_tiles),
        std::pair("double_buffer", &double_buffer)}) {
    for (ir::Function& function : module.functions) {
      ir::for_each<ir::Stage>(function.body, [&, run = pass](ir::Stage& stage) {
        run(module, stage, plan.kernels[stage.number].tiling);
      });
    }
    done(name);
  }
  allocate(module);
  done("allocate");
  ir::verify(module);
  return module;
}

std::string loops_text(const GpuPlan& plan) {
  return to_string(lower(plan), ir::Detail::brief);
}

std::string passes_text(const GpuPlan& plan) {
  return text_after_passes([&](const Observer& observe) { return lower(plan, observe); });
}

} // namespace ridgeline::lower::gpu
