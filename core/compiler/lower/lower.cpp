#include "core/compiler/lower/lower.h"

#include "core/compiler/ir/print.h"
#include "core/compiler/ir/verify.h"
#include "core/compiler/lower/allocate.h"
#include "core/compiler/lower/branch_on_guards.h"
#include "core/compiler/lower/keep_constants.h"
#include "core/compiler/lower/pack.h"
#include "core/compiler/lower/prefetch.h"
#include "core/compiler/lower/specialise.h"
#include "core/compiler/lower/tile.h"

namespace ridgeline::lower {

ir::Module lower(const schedule::CpuPlan& plan, const Observer& observe) {
  Lowering lowering{plan};
  ir::Module& module = lowering.module;
  const auto run = [&](const char* name, const auto& pass, auto& state) {
    pass(state);
    if (observe) {
      ir::verify(module);
      observe(name, module);
    }
  };
  run("tile", tile, lowering);
  run("pack", pack, lowering);
  run("prefetch", prefetch, lowering);
  run("keep_constants", keep_constants, module);
  run("branch_on_guards", branch_on_guards, module);
  run("specialise", specialise, module);
  run("allocate", allocate, module);
  ir::verify(module);
  return std::move(module);
}

std::string loops_text(const schedule::CpuPlan& plan) {
  std::string text;
  std::ignore = lower(plan, [&](const std::string& pass, const ir::Module& module) {
    text = pass == "prefetch" ? to_string(module, ir::Detail::brief) : text;
  });
  return text;
}

std::string passes_text(const schedule::CpuPlan& plan) {
  return text_after_passes([&](const Observer& observe) { return lower(plan, observe); });
}

} // namespace ridgeline::lower
