// The LLVM state behind Ir, for the files that implement it.
#pragma once

#include "core/codegen/cpu/ir.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace ridgeline::codegen {

struct Ir::Impl {
  llvm::LLVMContext context;
  llvm::Module module{"kernel", context};
  llvm::IRBuilder<> builder{context};
  llvm::Type* element = nullptr;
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

  // Both processors treat the low address spaces alike, so they are free to tell pointers to each type apart,
  // even through a loop's PHIs. The first is for real numbers as they are computed, be they f32 or f64.
  [[nodiscard]] static tensor::Type type_at(Value address) {
    return static_cast<tensor::Type>(address->getType()->getPointerAddressSpace());
  }
  [[nodiscard]] llvm::Type* stored(Value address) {
    return type_at(address) == tensor::Type::f32 ? element : builder.getIntNTy(8 * size_of(type_at(address)));
  }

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

[[nodiscard]] inline Value to_real(Ir::Impl& s, Value vector) {
  return is_whole(vector) ? s.builder.CreateSIToFP(vector, vector->getType()->getWithNewType(s.element))
                          : vector;
}

// In ir_whole.cpp: the operation if its result is an i32, else null.
[[nodiscard]] Value apply_whole(Ir& ir, tensor::Op op, Value a, Value b);

// In ir_convert.cpp: between a vector as memory at `address` holds it, and the arithmetic's type.
[[nodiscard]] Value from_stored(Ir::Impl& s, Value address, Value vector);
[[nodiscard]] Value to_stored(Ir::Impl& s, Value address, Value vector);

// In ir_math.cpp: one of the operations from Op::exp on.
[[nodiscard]] Value apply_function(Ir& ir, tensor::Op op, Value x);

} // namespace ridgeline::codegen
