// What every part of a kernel's printer shares: the nest, its sizes, and where this block and thread are in
// it.
#pragma once

#include "core/compiler/codegen/c/address.h"
#include "core/compiler/schedule/gpu/plan.h"
#include "core/space/trial/target.h"

namespace ridgeline::codegen::gpu {

struct Frame {
  Frame(Writer& writer, const schedule::gpu::GpuPlan& plan, const schedule::gpu::GpuKernel& kernel,
        const Gpu& device);

  [[nodiscard]] Array array(const schedule::gpu::Access& operand) const;
  // An identifier for something that belongs to a read.
  [[nodiscard]] std::string name(const char* what, std::size_t read) const;
  // The point at a row and column of the block's tile.
  [[nodiscard]] Point point(const Sum& row, const Sum& column, const Sum& term = 0) const;
  // Declares an array in shared memory. Only the kernel's outermost scope may.
  Array share(const std::string& name, Type type, std::int64_t elements);
  // Declares `origin` and `piece` for the tile with this number.
  void place_block(const Sum& tile);
  // Takes the reduced values in `result`, which lie along the columns from `at`, through the nest's
  // `epilogue` and into the output.
  void finish(const Register& result, const Point& at) const;

  [[nodiscard]] bool has_dynamic_shared() const;

  Writer& out;
  const std::vector<schedule::gpu::Buffer>& buffers;
  const schedule::gpu::Nest& nest;
  const schedule::gpu::Tiling& tiling;
  const Gpu& gpu;
  schedule::gpu::Traits traits;
  schedule::gpu::Geometry geometry;
  Sum thread;
  Point origin; // Of the block's tile, and its piece of the reduction.
  Sum piece;
  std::int64_t shared_bytes = 0; // Declared so far.
};

} // namespace ridgeline::codegen::gpu
