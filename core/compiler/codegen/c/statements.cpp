#include "core/compiler/codegen/c/statements.h"

#include "core/base/error.h"
#include "core/compiler/codegen/c/register_tile.h"
#include "core/compiler/codegen/c/staging.h"
#include "core/compiler/codegen/c/tensor_cores.h"
#include "core/compiler/ir/walk.h"

namespace ridgeline::codegen::gpu {
namespace {

// Such a loop counts tiles or turns, and its variable is taken apart as a block's number is.
bool holds_stage(const ir::Loop& loop) {
  bool found = false;
  ir::for_each<ir::Stage>(loop.body, [&](const ir::Stage&) { found = true; });
  return found;
}

class StatementWriter {
public:
  StatementWriter(Writer& out, const ir::Module& module) : out_(out), module_(module) {}

  void write(const ir::Block& block) {
    for (const ir::Statement& statement : block) {
      if (const auto* loop = statement.as<ir::Loop>()) {
        write(*loop);
      } else if (const auto* let = statement.as<ir::Let>()) {
        out_.line("const {} {} = {};", integer_type(let->variable.atom()->range), index_text(let->variable),
                  index_text(let->value));
      } else if (const auto* choice = statement.as<ir::If>()) {
        write(*choice);
      } else if (const auto* stage = statement.as<ir::Stage>()) {
        write(*stage);
      } else {
        std::get<ir::gpu::Leaf>(statement).visit([&](const auto& leaf) { write_leaf(leaf); });
      }
    }
  }

private:
  void write(const ir::Loop& loop) {
    using Kind = ir::Loop::Kind;
    const std::int64_t count = loop.count.high();
    const std::string name = index_text(loop.variable);
    const auto bounded_body = [&] {
      // Knowing that an index is not negative, the compiler divides it with fewer instructions.
      if (out_.is_cuda()) {
        out_.line("__builtin_assume({0} >= 0 && {0} < {1});", name, count);
      }
      write(loop.body);
    };
    if (count == 1) {
      write(loop.body);
    } else if (loop.kind == Kind::block || loop.kind == Kind::thread) {
      const char* of_block = out_.is_cuda() ? "blockIdx.x" : "get_group_id(0)";
      const char* of_thread = out_.is_cuda() ? "threadIdx.x" : "get_local_id(0)";
      out_.line("const {} {} = {};", integer_type({0, count - 1}), name,
                loop.kind == Kind::block ? of_block : of_thread);
      bounded_body();
    } else if (const ir::gpu::Stepping& stepping = loop.stepping; holds_stage(loop)) {
      if (stepping.stride == 1) {
        out_.line("#pragma unroll 1");
      }
      out_.block(fmt::format("for ({0} {1} = {2}; {1} < {3}; {1} += {4})",
                             integer_type({0, count + stepping.stride}), name, index_text(stepping.first),
                             count, stepping.stride),
                 bounded_body);
    } else {
      out_.loop(name, loop.count, loop.kind == Kind::unrolled ? count : stepping.unroll,
                [&] { write(loop.body); });
    }
  }

  void write(const ir::Stage& stage) {
    if (!stage.is_fused) {
      write(stage.body);
      return;
    }
    out_.line("// Stage {}", stage.name);
    out_.block("", [&] { write(stage.body); });
  }

  void write(const ir::If& choice) {
    const ir::Atom* test = choice.condition.atom();
    if (test == nullptr || test->kind != ir::Atom::Kind::less || !choice.otherwise.empty()) {
      throw InternalError("a GPU kernel has no text for the condition " + to_string(choice.condition));
    }
    const std::string left = out_.spell(test->operands[0]);
    out_.when(left + " < " + out_.spell(test->operands[1]), [&] { write(choice.then); });
  }

  template <typename OnSums>
  void write_leaf(const OnSums& leaf) {
    if (leaf.tile->warp) {
      WarpSums(out_, module_, *leaf.tile).write(leaf);
    } else {
      ThreadSums(out_, module_, *leaf.tile).write(leaf);
    }
  }
  void write_leaf(const ir::gpu::ReduceThreads& reduce) {
    ThreadSums(out_, module_, *reduce.tile).write(reduce);
  }
  void write_leaf(const ir::gpu::StageTiles& copy) { write_staging(out_, module_, copy); }
  void write_leaf(const ir::gpu::Barrier& barrier) { out_.barrier(barrier.orders_global); }

  Writer& out_;
  const ir::Module& module_;
};

} // namespace

void write_block(Writer& out, const ir::Module& module, const ir::Block& block) {
  StatementWriter(out, module).write(block);
}

} // namespace ridgeline::codegen::gpu
