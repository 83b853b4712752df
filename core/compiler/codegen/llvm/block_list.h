// A sparse pattern as tables in the kernel, and the blocks that one row of it has.
#pragma once

#include "core/compiler/codegen/llvm/address.h"

namespace ridgeline::codegen {

class BlockList {
public:
  BlockList(Ir& ir, const tensor::Pattern& pattern) : ir_(ir), starts_(ir.table(pattern.starts)) {
    std::vector<std::int32_t> columns = pattern.places;
    for (std::int32_t& column : columns) {
      column *= static_cast<std::int32_t>(pattern.block_columns);
    }
    columns_ = ir.table(columns);
  }

  [[nodiscard]] Share of_row(const Int& row) const {
    const Int first = ir_.look_up(starts_, row, 0);
    return {first, ir_.look_up(starts_, row, 1) - first};
  }
  // In elements.
  [[nodiscard]] Int first_column(const Int& block) const { return ir_.look_up(columns_, block, 0); }

private:
  Ir& ir_;
  Value starts_;
  Value columns_ = nullptr;
};

} // namespace ridgeline::codegen
