// What the printers of all leaves share: the nest, its buffers, and where this block and thread are in it.
#pragma once

#include "core/compiler/codegen/c/memory.h"
#include "core/compiler/ir/ir.h"

namespace ridgeline::codegen::gpu {

using ir::gpu::Access;
using ir::gpu::Group;
using ir::gpu::Nest;
using ir::gpu::Point;
using enum ir::gpu::Group;

struct Frame {
  Frame(Writer& writer, const ir::Module& module, const ir::gpu::BlockTile& tile)
      : out(writer), buffers(module.buffers), block(tile), nest(tile.nest) {}

  [[nodiscard]] Array array(int buffer, double padding = 0) const;
  [[nodiscard]] Array array(const Access& operand) const { return array(operand.buffer, operand.padding); }
  // Of a register that holds the operand.
  [[nodiscard]] Type type_of(const Access& operand) const {
    return arithmetic_type(buffers[operand.buffer].type);
  }
  // An identifier for something that belongs to a read.
  [[nodiscard]] std::string name(const char* what, std::size_t read) const;
  // Takes the reduced values in `result`, which lie along the columns from `at`, through the nest's
  // `epilogue` and into the output.
  void finish(const Register& result, const Point& at) const;

  Writer& out;
  const std::vector<ir::Buffer>& buffers;
  const ir::gpu::BlockTile& block;
  const Nest& nest;
};

} // namespace ridgeline::codegen::gpu
