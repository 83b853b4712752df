// LLVM's descriptions of x86-64 and of one CPU, for the two files that decode and simulate code.
#pragma once

#include "core/base/error.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstrAnalysis.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

namespace ridgeline::codegen {

struct X86Tables {
  explicit X86Tables(const std::string& cpu_name)
      : subtarget(target.createMCSubtargetInfo(triple.str(), cpu_name, "")) {}

  // Gives the size of the instruction that `code` starts with, or 0 if it is none.
  std::uint64_t decode(llvm::MCInst& decoded, llvm::StringRef code, std::uint64_t address) const {
    std::uint64_t size = 0;
    const auto status = disassembler->getInstruction(decoded, size, {code.bytes_begin(), code.size()},
                                                     address, llvm::nulls());
    return status == llvm::MCDisassembler::Success ? size : 0;
  }

  static const llvm::Target& find_target(const std::string& name) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86Disassembler();
    std::string error;
    const llvm::Target* found = llvm::TargetRegistry::lookupTarget(name, error);
    return found != nullptr ? *found : throw WorkError("this LLVM cannot read x86-64 code: " + error);
  }

  llvm::Triple triple{"x86_64-unknown-linux-gnu"};
  const llvm::Target& target = find_target(triple.str());
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget;
  std::unique_ptr<llvm::MCRegisterInfo> registers{target.createMCRegInfo(triple.str())};
  std::unique_ptr<llvm::MCAsmInfo> syntax{target.createMCAsmInfo(*registers, triple.str(), {})};
  std::unique_ptr<llvm::MCInstrInfo> opcodes{target.createMCInstrInfo()};
  std::unique_ptr<llvm::MCInstrAnalysis> analysis{target.createMCInstrAnalysis(opcodes.get())};
  llvm::MCContext context{triple, syntax.get(), registers.get(), subtarget.get()};
  std::unique_ptr<llvm::MCDisassembler> disassembler{target.createMCDisassembler(*subtarget, context)};
};

} // namespace ridgeline::codegen
