// The leaves that work on a warp's tile of sums, in CUDA. It multiplies 16×16 squares of 16-bit operands on
// tensor cores, and sums in f32.
#pragma once

#include "core/compiler/codegen/c/frame.h"

namespace ridgeline::codegen::gpu {

class WarpSums {
public:
  WarpSums(Writer& out, const ir::Module& module, const ir::gpu::RegisterTile& tile)
      : frame_(out, module, *tile.block), out_(out), tile_(tile) {}

  void write(const ir::gpu::StartSums& start) const;
  void write(const ir::gpu::AddTerm& term) const;
  void write(const ir::gpu::StoreSums& store) const;

private:
  // Of the warp's part of the block's rows, or of its columns: its fragments, and where one starts.
  [[nodiscard]] std::int64_t fragments(Group side) const;
  [[nodiscard]] Index start(Group side, const Index& which) const;
  void each_fragment(
      const std::function<void(const std::string& sum, const Index& i, const Index& j)>& visit) const;
  void load_fragments(const ir::gpu::SharedTile& staged, const Index& term) const;

  Frame frame_;
  Writer& out_;
  const ir::gpu::RegisterTile& tile_;
};

} // namespace ridgeline::codegen::gpu
