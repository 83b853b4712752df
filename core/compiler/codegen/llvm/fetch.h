// Prefetches that a tile spreads over its loop along k. A burst of them would hold the line-fill buffers and
// stall the tile's own loads, so each turn of the loop issues a few, at offsets read from a table. A table
// can describe any shape, and costs one load where computing the offset would take the ports that the FMAs
// need.
#pragma once

#include "core/compiler/codegen/llvm/address.h"

namespace ridgeline::codegen {

struct Fetch {
  Value pointer = nullptr;
  std::vector<std::int32_t> offsets; // In elements; one for each cache line.
  Level level = Level::l2;
};

// Rows of `length` elements, `pitch` apart, or as many of their lines as a tile could fetch.
[[nodiscard]] Fetch fetch_rectangle(Value pointer, std::int64_t rows, std::int64_t pitch, std::int64_t length,
                                    std::int64_t line);

// Memory that several tiles fetch between them, in equal shares `step` elements apart.
struct SharedFetch {
  Fetch first;
  std::int64_t shares = 1;
  std::int64_t step = 0;

  // Past the last share, it gives that one again, which costs little.
  [[nodiscard]] Fetch share(Ir& ir, const Int& index) const {
    return {ir.advance(first.pointer, min(index, shares - 1) * step), first.offsets};
  }
};

// The most turns that a tile's loop along k takes.
[[nodiscard]] std::int64_t k_turns(const schedule::Compute& compute, std::int64_t unroll);

class Fetcher {
public:
  Fetcher(Ir& ir, const std::vector<Fetch>& fetches, std::int64_t turns);
  void emit(const Int& turn);

private:
  Ir& ir_;
  std::vector<const Fetch*> slots_; // One for each prefetch of a turn.
  std::int64_t turns_;
  Value table_ = nullptr;
};

} // namespace ridgeline::codegen
