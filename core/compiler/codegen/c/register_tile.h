// The leaves that work on a thread's tile of sums in registers.
#pragma once

#include "core/compiler/codegen/c/frame.h"

namespace ridgeline::codegen::gpu {

class ThreadSums {
public:
  ThreadSums(Writer& out, const ir::Module& module, const ir::gpu::RegisterTile& tile)
      : frame_(out, module, *tile.block), out_(out), tile_(tile), width_(tile.block->vector) {}

  void write(const ir::gpu::StartSums& start) const;
  void write(const ir::gpu::AddTerm& term) const;
  void write(const ir::gpu::ReduceThreads& reduce) const;
  void write(const ir::gpu::StoreSums& store) const;

private:
  using Visit = std::function<void(const Index& i, const Index& j)>;

  [[nodiscard]] Register sum(const Index& i, const Index& j) const;
  [[nodiscard]] Register operand(const ir::gpu::AddTerm& term, std::size_t read, const Index& i,
                                 const Index& j) const;
  void each_sum(const Visit& visit) const;
  void load_staged(const ir::gpu::AddTerm& term, const ir::gpu::SharedTile& staged) const;
  // The sum with any lanes along the reduction axis reduced to one.
  [[nodiscard]] Register fold(const Index& i, const Index& j) const;
  // Of a sum among the partial sums of all the block's threads.
  [[nodiscard]] Locator partial(const Index& i, const Index& j) const;

  Frame frame_;
  Writer& out_;
  const ir::gpu::RegisterTile& tile_;
  std::int64_t width_;
};

} // namespace ridgeline::codegen::gpu
