// The LLVM state behind Ir, for the files that implement it.
#pragma once

#include "core/compiler/codegen/llvm/builder/ir.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace ridgeline::codegen {

struct Ir::Impl {
  llvm::LLVMContext context;
  llvm::Module module{"kernel", context};
  llvm::IRBuilder<> builder{context};

  llvm::PointerType* pointer = llvm::PointerType::get(context, 0);
  std::vector<llvm::Function*> steps;
  bool has_f16c = false;
  std::string base_isa;
  std::string isa;
  std::vector<std::string> extensions; // Those that it may use.

  [[nodiscard]] llvm::Function* function() const { return builder.GetInsertBlock()->getParent(); }
  llvm::BasicBlock* add_block(const char* name) {
    return llvm::BasicBlock::Create(context, name, function());
  }
  Value integer(const Int& value) { return value.known ? builder.getInt64(*value.known) : value.value; }

  // Both CPUs treat the low address spaces alike, so they are free to tell pointers to each type apart,
  // even through a loop's PHIs.
  static constexpr unsigned iota_space = 64;
  [[nodiscard]] static unsigned space_of(Type type) {
    return type == Type::f32 ? 0 : static_cast<unsigned>(type) + 1;
  }
  [[nodiscard]] static bool is_iota(Value address) {
    return address->getType()->getPointerAddressSpace() == iota_space;
  }
  [[nodiscard]] static Type type_at(Value address) {
    const unsigned space = address->getType()->getPointerAddressSpace();
    return space == 0 ? Type::f32 : space == iota_space ? Type::u8 : static_cast<Type>(space - 1);
  }
  // A 16-bit real is held as its bits.
  [[nodiscard]] llvm::Type* element(Type type) {
    return type == Type::f32   ? builder.getFloatTy()
           : type == Type::f64 ? builder.getDoubleTy()
                               : builder.getIntNTy(8 * size_of(type));
  }
  [[nodiscard]] llvm::Type* stored(Value address) { return element(type_at(address)); }

  // The module owns it.
  llvm::Constant* add_constant(const char* name, llvm::Constant* value,
                               llvm::GlobalValue::LinkageTypes linkage) {
    return new llvm::GlobalVariable(module, value->getType(), true, linkage, value, name);
  }

  llvm::Function* add_function(const llvm::Twine& name, llvm::Type* result,
                               llvm::ArrayRef<llvm::Type*> parameters) {
    auto* added = llvm::Function::Create(llvm::FunctionType::get(result, parameters, false),
                                         llvm::Function::InternalLinkage, name, module);
    added->addFnAttr(llvm::Attribute::NoUnwind);
    builder.SetInsertPoint(llvm::BasicBlock::Create(context, "entry", added));
    return added;
  }
};

[[nodiscard]] inline unsigned lane_count(Value vector) {
  return llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements();
}

[[nodiscard]] inline bool is_whole(Value vector) {
  return vector->getType()->isIntOrIntVectorTy();
}

[[nodiscard]] inline Type type_of(Value vector) {
  const bool is_wide = vector->getType()->getScalarSizeInBits() == 64;
  return is_whole(vector) ? (is_wide ? Type::i64 : Type::i32) : is_wide ? Type::f64 : Type::f32;
}

// In ir_whole.cpp: the operation if it is arithmetic on whole numbers or words, else null.
[[nodiscard]] Value apply_whole(Ir& ir, tensor::Op op, Value a, Value b);

[[nodiscard]] Value add_nibble_dots(Ir& ir, Value a, Value b, Value partial);

// In ir_convert.cpp: between a vector as memory of that type holds it, and its arithmetic type.
[[nodiscard]] Value from_stored(Ir::Impl& s, Type type, Value vector);
[[nodiscard]] Value to_stored(Ir::Impl& s, Type type, Value vector);

// In ir_math.cpp: one of the operations from Op::exp on.
[[nodiscard]] Value apply_function(Ir& ir, tensor::Op op, Value x, Value y);

} // namespace ridgeline::codegen
