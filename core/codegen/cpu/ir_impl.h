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

  [[nodiscard]] llvm::Function* function() const { return builder.GetInsertBlock()->getParent(); }
  llvm::BasicBlock* add_block(const char* name) {
    return llvm::BasicBlock::Create(context, name, function());
  }
  Value integer(const Int& value) { return value.known ? builder.getInt64(*value.known) : value.value; }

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

} // namespace ridgeline::codegen
