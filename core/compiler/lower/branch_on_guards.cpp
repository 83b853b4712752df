#include "core/compiler/lower/branch_on_guards.h"

#include "core/compiler/ir/walk.h"

namespace ridgeline::lower {

void branch_on_guards(ir::Module& module) {
  // The flags that the functions so far can have raised. One whose guard a call skips may be left from an
  // earlier call, but then one before it is up.
  ir::Index raised;
  for (ir::Function& function : module.functions) {
    const std::set<int> written = buffers_in(function.body, ir::Use::write);
    if (function.phase != ir::Phase::setup && !raised.known()) {
      const ir::Index runs = function.phase == ir::Phase::call ? less(raised, 1) : less(0, raised);
      function.body = {ir::If{runs, std::move(function.body)}};
    }
    for (const int buffer : written) {
      if (module.buffers[buffer].flag == tensor::Flag::falls_back) {
        raised = raised + ir::element(module.buffers[buffer].name, buffer, 0, {0, 1});
      }
    }
  }
}

} // namespace ridgeline::lower
