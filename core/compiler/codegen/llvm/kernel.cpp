#include "core/compiler/codegen/llvm/kernel.h"

#include "core/base/error.h"
#include "core/compiler/codegen/llvm/copy.h"
#include "core/compiler/codegen/llvm/matrix_unit.h"
#include "core/compiler/codegen/llvm/pack.h"
#include "core/compiler/codegen/llvm/tile.h"
#include "core/compiler/codegen/llvm/window_tile.h"
#include "core/compiler/ir/walk.h"
#include "core/runtime/runtime.h"

namespace ridgeline::codegen {
namespace {

class StatementEmitter {
public:
  StatementEmitter(Ir& ir, const Int& part) : ir_(ir), part_(part) {}

  void emit_block(Scope scope, const ir::Block& block) {
    const std::size_t defined = variables_.size();
    for (const ir::Statement& statement : block) {
      std::visit([&](const auto& each) { emit(scope, each); },
                 static_cast<const ir::Statement::variant&>(statement));
    }
    variables_.resize(defined);
  }

private:
  void emit(Scope& scope, const ir::Loop& loop) {
    const auto turn = [&](const Int& i) {
      Scope inner = scope;
      inner.bind(loop.variable, i);
      emit_block(std::move(inner), loop.body);
    };
    if (loop.kind == ir::Loop::Kind::parallel) {
      turn(part_);
    } else {
      ir_.repeat(scope.number(loop.count), turn, loop.count.low() < 1);
    }
  }

  void emit(Scope& scope, const ir::Let& let) {
    scope.bind(let.variable, scope.number(let.value));
    variables_.push_back(let.variable);
  }

  void emit(Scope& scope, const ir::If& choice) {
    ir_.choose(
        scope.truth(choice.condition), [&] { emit_block(scope, choice.then); },
        [&] { emit_block(scope, choice.otherwise); });
  }

  // A fused stage is a function of its own, so that it has all the registers, and its machine code a name.
  void emit(Scope& scope, const ir::Stage& stage) {
    const auto run = [&](Scope inner) {
      emit_block(std::move(inner), stage.body);
      release_matrix_unit(ir_);
    };
    if (!stage.is_fused) {
      run(scope);
      return;
    }
    std::vector<Int> values;
    std::ranges::transform(variables_, std::back_inserter(values),
                           [&](const ir::Index& variable) { return scope.number(variable); });
    ir_.call_function("compute." + stage.name, values, [&](const std::vector<Int>& given) {
      Scope inner(ir_, scope.module(), stage.body);
      for (std::size_t i = 0; i < given.size(); ++i) {
        inner.bind(variables_[i], given[i]);
      }
      run(std::move(inner));
    });
  }

  static void emit(Scope& /*scope*/, const ir::gpu::Leaf& /*leaf*/) {
    throw InternalError("a CPU's kernel has a statement for a GPU");
  }

  void emit(Scope& scope, const ir::Tile& tile) {
    const Tile here(scope, tile);
    tile.nest->windowed ? emit_window_tile(ir_, here) : emit_tile(ir_, here);
  }

  void emit(Scope& scope, const ir::Pack& pack) { emit_pack(ir_, scope, pack); }
  void emit(Scope& scope, const ir::CopyLine& line) { emit_copy(ir_, scope, line); }
  void emit(Scope& /*scope*/, const ir::Fence& /*fence*/) { ir_.fence_stores(); }

  template <typename Other>
  void emit(Scope& /*scope*/, const Other& /*statement*/) {
    throw InternalError("a CPU was given a statement for a GPU");
  }

  Ir& ir_;
  Int part_;
  std::vector<ir::Index> variables_; // Those that a Let has defined here.
};

} // namespace

llvm::Module& emit_kernel(Ir& ir, const ir::Module& module) {
  Launch launch{.threads = 1,
                .shared_bytes = module.kept_bytes + module.temporary_bytes + RL_MOVABLE,
                .scratch_bytes = module.scratch_bytes,
                .setup_steps = std::ranges::count(module.functions, ir::Phase::setup, &ir::Function::phase)};
  launch.call_bytes = module.kept_bytes + module.call_temporary_bytes;
  for (const ir::Function& function : module.functions) {
    launch.threads =
        launch.parts.emplace_back(parts_of(function)) > 1 ? module.target.threads : launch.threads;
    ir.add_step(function.name, [&](const Int& part) {
      StatementEmitter(ir, part).emit_block(Scope(ir, module, function.body), function.body);
    });
  }
  for (const ir::Buffer& buffer : module.buffers) {
    launch.status_offset = buffer.flag == tensor::Flag::bad_index ? buffer.offset : launch.status_offset;
  }
  launch.parts.push_back(module.kept_bytes);
  return ir.finish(launch);
}

} // namespace ridgeline::codegen
