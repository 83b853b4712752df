// Gives each tensor of a program a buffer, and turns an access into an operand whose address is linear in the
// axes. Where it is not, the operand reads a copy.
#pragma once

#include "core/compiler/ir/nest.h"

#include <map>

namespace ridgeline::schedule {

class Operands {
public:
  // `add_copy` is called with each copy, which must run before the operand is read.
  Operands(const tensor::Program& program, std::function<void(ir::Copy)> add_copy);

  // A buffer has its tensor's position.
  [[nodiscard]] const std::vector<tensor::Tensor>& tensors() const { return tensors_; }
  [[nodiscard]] const std::vector<ir::Buffer>& buffers() const { return buffers_; }
  int add(tensor::Tensor tensor, bool is_constant);

  // Of an axis, in a call.
  [[nodiscard]] ir::Extent extent(const tensor::Axis& axis) const;
  // Keeps only one block of a temporary, in scratch memory. `block` has its sides along `dimensions`, which
  // go inside the others if `are_inner`.
  void make_local(int tensor, const std::vector<int>& dimensions, const std::vector<std::int64_t>& block,
                  bool are_inner);

  // A padded read stays where it is only if `in_place`, and then its guards must be obeyed.
  [[nodiscard]] ir::Operand operand(const tensor::Access& access, const std::vector<tensor::Axis>& axes,
                                    bool in_place);
  // A copy of a sparse matrix with zeros outside its pattern, made when it is first asked for.
  int dense_copy(int sparse);

private:
  [[nodiscard]] std::vector<ir::Index> shape(int tensor) const;
  [[nodiscard]] ir::View view(const tensor::Access& access, std::size_t axes) const;
  ir::View copy_box(const tensor::Access& access, const std::vector<tensor::Axis>& axes);
  ir::View copy_points(const tensor::Access& access, const std::vector<tensor::Axis>& axes);
  // Gives the buffer.
  int add_copy(ir::Copy copy, Type type);

  std::function<void(ir::Copy)> add_copy_;
  std::vector<tensor::Tensor> tensors_;
  std::vector<ir::Buffer> buffers_;
  std::vector<ir::Extent> sizes_;
  std::map<int, std::vector<ir::Index>> local_strides_;
  std::map<int, int> dense_copies_;
};

} // namespace ridgeline::schedule
