#include "core/compiler/codegen/llvm/compile.h"
#include "core/compiler/schedule/cpu/scheduler.h"
#include "core/task/task.h"

#include <gmock/gmock.h>

namespace ridgeline {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(Assembly, ATileThatFillsTheRegistersDoesNotSpill) {
  const Task task = parse_task_text("matmul m=840 n=384 k=256");
  for (const auto& [isa, tile] : {std::pair("avx2", "nv=2,mr=6"), std::pair("avx2", "nv=3,mr=4"),
                                  std::pair("avx2", "nv=4,mr=3"), std::pair("avx512", "nv=2,mr=14"),
                                  std::pair("avx512", "nv=3,mr=8"), std::pair("avx512", "nv=4,mr=6")}) {
    const schedule::Scheduler scheduler(task.program(), {.isa = isa, .threads = 1});
    const Config config = scheduler.space().parse(tile + std::string(",cols=n,rows=m,pack_n=copy,unroll=8"),
                                                  scheduler.prior().seed_configs.at(0));
    const std::string assembly = codegen::assemble(codegen::build(scheduler.plan(config)).source);
    EXPECT_THAT(assembly, HasSubstr("vfmadd"));
    EXPECT_THAT(assembly, Not(HasSubstr("mmword ptr [rsp"))) << isa << ' ' << tile;
  }
}

} // namespace
} // namespace ridgeline
