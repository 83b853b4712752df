// Prefetches that a tile spreads over its loop along k. A burst of them would hold the line-fill buffers and
// stall the tile's own loads, so each turn of the loop issues a few, at offsets read from a table. A table
// can describe any shape, and costs one load where computing the offset would take the ports that the FMAs
// need.
#pragma once

#include "core/compiler/codegen/llvm/scope.h"

namespace ridgeline::codegen {

struct Fetch {
  // It lists as many of the lines as a tile could fetch.
  Fetch(Scope& scope, const ir::Fetch& fetch);

  Value pointer = nullptr;
  std::vector<std::int32_t> offsets; // In elements; one for each cache line.
  ir::Cache level = ir::Cache::l2;
};

class Fetcher {
public:
  Fetcher(Ir& ir, const std::vector<Fetch>& fetches, std::int64_t turns);
  void emit(const Int& turn);

private:
  Ir& ir_;
  std::vector<const Fetch*> slots_; // One for each prefetch of a turn.
  std::int64_t turns_;
  std::vector<std::int32_t> entries_;
  Value table_ = nullptr; // Of those, unless there is only one turn.
};

} // namespace ridgeline::codegen
