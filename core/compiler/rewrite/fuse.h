// Folds each elementwise stage into the stage whose result only it reads, so that a bias or an activation is
// applied in registers.
#pragma once

#include "core/compiler/tensor/program.h"

namespace ridgeline::schedule {

// The members mean what those of a Nest do.
struct FusedStage {
  tensor::Stage stage;
  std::size_t value_reads = 0;
  std::vector<tensor::Expr> epilogue;
};

// Whether one fused stage may end in another arithmetic type than its reduction's.
enum class Mixing : std::uint8_t { allowed, forbidden };

[[nodiscard]] std::vector<FusedStage> fuse_stages(const tensor::Program& program,
                                                  Mixing mixing = Mixing::allowed);

} // namespace ridgeline::schedule
