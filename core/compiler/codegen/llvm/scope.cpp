#include "core/compiler/codegen/llvm/scope.h"

#include "core/base/error.h"
#include "core/compiler/ir/walk.h"

namespace ridgeline::codegen {

Scope::Scope(Ir& ir, const ir::Module& module, const ir::Block& body) : ir_(ir), module_(module) {
  for (const ir::Use use : {ir::Use::read, ir::Use::write}) {
    for (const int buffer : buffers_in(body, use)) {
      std::ignore = pointer(buffer);
    }
  }
}

Value Scope::start_of(const ir::Buffer& buffer) const {
  switch (buffer.memory) {
  case ir::Memory::table:
    return ir_.number_table(buffer.table, buffer.type);
  case ir::Memory::iota:
    return ir_.iota();
  case ir::Memory::argument:
    return ir_.pointing_to(buffer.type, ir_.argument(buffer.argument));
  case ir::Memory::kept:
    return ir_.pointing_to(buffer.type, ir_.shared(buffer.offset));
  case ir::Memory::temporary:
    return ir_.pointing_to(buffer.type,
                           ir_.transient(module_.kept_bytes + buffer.offset, module_.kept_bytes));
  default:
    return ir_.pointing_to(buffer.type, ir_.scratch(buffer.offset));
  }
}

void Scope::bind(const ir::Index& variable, const Int& value) {
  if (!variable.known()) {
    values_.insert_or_assign(variable.terms.front().atom, value);
  }
}

Int Scope::value_of(const ir::Atom& atom) {
  using Kind = ir::Atom::Kind;
  const std::vector<ir::Index>& operands = atom.operands;
  if (atom.kind == Kind::variable) {
    throw InternalError("the variable " + atom.name + " has no value");
  }
  if (atom.kind == Kind::element) {
    return ir_.load_whole(pointer(atom.buffer, operands[0]));
  }
  const Int a = atom.kind == Kind::select ? truth(operands[0]) : number(operands[0]);
  const Int b = number(operands[1]);
  switch (atom.kind) {
  case Kind::product:
    return a * b;
  case Kind::quotient:
    return a / b;
  case Kind::remainder:
    return a % b;
  case Kind::min:
    return min(a, b);
  case Kind::max:
    return max(a, b);
  case Kind::select:
    return select(a, b, number(operands[2]));
  default:
    return select(atom.kind == Kind::less ? a < b : equal(a, b), 1, 0);
  }
}

Int Scope::number(const ir::Index& index) {
  Int sum = 0;
  for (const ir::Term& term : index.terms) {
    if (!values_.contains(term.atom)) {
      values_.emplace(term.atom, value_of(*term.atom));
    }
    sum = sum + values_.at(term.atom) * term.factor;
  }
  return sum + index.constant;
}

Int Scope::truth(const ir::Index& index) {
  const ir::Atom* atom = index.atom();
  if (atom == nullptr || (atom->kind != ir::Atom::Kind::less && atom->kind != ir::Atom::Kind::equal)) {
    return 0 < number(index);
  }
  const Int a = number(atom->operands[0]);
  const Int b = number(atom->operands[1]);
  return atom->kind == ir::Atom::Kind::less ? a < b : equal(a, b);
}

Value Scope::pointer(int buffer, const ir::Index& offset) {
  if (!starts_.contains(buffer)) {
    starts_[buffer] = start_of(module_.buffers[buffer]);
  }
  return ir_.advance(starts_[buffer], number(offset));
}

View Scope::view(const ir::View& view) {
  View result{.pointer = pointer(view.buffer, view.offset), .padded = view.padded};
  for (const ir::Index& stride : view.strides) {
    result.strides.push_back(number(stride));
  }
  return result;
}

} // namespace ridgeline::codegen
