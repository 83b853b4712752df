// Inlines elementwise stages into the stages that read them. Such a read is then computed from its own reads
// as it is loaded or staged, so packed weights stay packed in memory.
//
//   W[n,k] = Q[n,k] * S[n,k/32]           Y[m,n] += X[m,k] * (Q[n,k] * S[n,k/32])
//   Y[m,n] += X[m,k] * W[n,k]
#pragma once

#include "core/compiler/rewrite/fuse.h"

#include <map>
#include <set>

namespace ridgeline::schedule::gpu {

// The reads of a stage's prologues follow its own.
struct Prologues {
  std::size_t own_reads = 0;
  std::map<int, tensor::Expr> of_read;
  std::set<int>
      inside; // Reads that never leave their tensors, though the ranges of their indices may not show it.
};

struct StageList {
  std::vector<FusedStage> fused;
  std::vector<Prologues> prologues; // For each of those.
};

// `visit` may replace the node.
template <typename Visit>
void for_each_read(tensor::Expr& expr, const Visit& visit) {
  for (tensor::Expr& operand : expr.operands) {
    for_each_read(operand, visit);
  }
  if (expr.op == tensor::Op::read) {
    visit(expr);
  }
}

// With each prologue written out in the formulas that read it.
[[nodiscard]] FusedStage expanded(FusedStage fused, const Prologues& prologues);
// With their epilogues, and no prologue.
[[nodiscard]] StageList stages_of(const tensor::Program& program);
// Takes out every stage that all of its readers can compute for themselves.
[[nodiscard]] StageList with_prologues(const tensor::Program& program, StageList stages);

} // namespace ridgeline::schedule::gpu
