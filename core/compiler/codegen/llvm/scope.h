// The values of the loop IR's indices and views at one place in the code being emitted.
#pragma once

#include "core/compiler/codegen/llvm/builder/ir.h"
#include "core/compiler/ir/ir.h"

#include <map>

namespace ridgeline::codegen {

// An operand as seen from a tile's corner.
struct View {
  Value pointer = nullptr;
  std::vector<Int> strides; // For each axis, in elements.
  bool padded = false;      // Its columns fill whole vectors, so they need no mask.

  [[nodiscard]] bool moves_along(int axis) const { return strides[axis].known != 0; }
  [[nodiscard]] bool is_dense_along(int axis) const { return strides[axis].known == 1; }
};

// What is computed in a copy of a scope is not known to the original. So a loop's body or a branch takes a
// copy.
class Scope {
public:
  // At the start of a function, which uses the buffers in `body`.
  Scope(Ir& ir, const ir::Module& module, const ir::Block& body);

  [[nodiscard]] const ir::Module& module() const { return module_; }

  void bind(const ir::Index& variable, const Int& value);
  [[nodiscard]] Int number(const ir::Index& index);
  [[nodiscard]] Int truth(const ir::Index& index);
  [[nodiscard]] Value pointer(int buffer, const ir::Index& offset = 0);
  [[nodiscard]] View view(const ir::View& view);

private:
  [[nodiscard]] Value start_of(const ir::Buffer& buffer) const;
  [[nodiscard]] Int value_of(const ir::Atom& atom);

  Ir& ir_;
  const ir::Module& module_;
  std::map<int, Value> starts_;
  // It owns the atoms, so that no later one gets the same address.
  std::map<std::shared_ptr<const ir::Atom>, Int> values_;
};

} // namespace ridgeline::codegen
