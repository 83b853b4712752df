#include "core/compiler/codegen/llvm/compile.h"

#include "core/base/error.h"
#include "core/compiler/codegen/llvm/kernel.h"
#include "core/space/trial/image.h"
#include "core/space/trial/isa.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include "core/compiler/lower/lower.h"
#include <array>
#include <mutex>

namespace ridgeline::codegen {
namespace {

#if LLVM_VERSION_MAJOR >= 18
constexpr auto object_file = llvm::CodeGenFileType::ObjectFile;
constexpr auto assembly_file = llvm::CodeGenFileType::AssemblyFile;
constexpr auto effort = llvm::CodeGenOptLevel::Less;
#else
constexpr auto object_file = llvm::CGFT_ObjectFile;
constexpr auto assembly_file = llvm::CGFT_AssemblyFile;
constexpr auto effort = llvm::CodeGenOpt::Less;
#endif

auto triple(bool is_arm) {
  const char* name = is_arm ? "aarch64-unknown-linux-gnu" : "x86_64-unknown-linux-gnu";
#if LLVM_VERSION_MAJOR >= 21
  return llvm::Triple(name);
#else
  return std::string(name);
#endif
}

const char* min_cpu(bool is_arm) {
  return is_arm ? "generic" : "x86-64";
}

void start_llvm() {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
  // The generator has already chosen the induction variables and the order of instructions. These passes
  // would take much of the build's time, and lengthen live ranges until a full register tile spills.
  const std::array options{"ridgeline",
                           "-disable-lsr",
                           "-enable-misched=false",
                           "-pre-RA-sched=source",
                           "-disable-machine-sink",
                           "-x86-asm-syntax=intel"};
  llvm::cl::ParseCommandLineOptions(options.size(), options.data());
}

llvm::TargetMachine& machine(bool is_arm) {
  static std::once_flag started;
  std::call_once(started, start_llvm);
  static std::array<std::unique_ptr<llvm::TargetMachine>, 2> machines;
  std::unique_ptr<llvm::TargetMachine>& wanted = machines.at(is_arm ? 1 : 0);
  if (!wanted) {
    std::string error;
    const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple(is_arm), error);
    if (target == nullptr) {
      throw WorkError("this LLVM cannot generate code for that CPU: " + error);
    }
    wanted.reset(target->createTargetMachine(triple(is_arm), min_cpu(is_arm), "", {}, llvm::Reloc::PIC_,
                                             llvm::CodeModel::Small, effort));
  }
  return *wanted;
}

// The instruction set is written on each function, so that the IR alone says how to compile it.
void mark_target(llvm::Module& module, const Target& target, const Isa& isa) {
  module.setTargetTriple(triple(isa.is_arm()));
  module.setDataLayout(machine(isa.is_arm()).createDataLayout());
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) {
      function.addFnAttr("target-cpu", min_cpu(isa.is_arm()));
      function.addFnAttr("tune-cpu", target.isa == "avx512" ? "skylake-avx512" : "generic");
      // Android keeps x18 for itself.
      function.addFnAttr("target-features", isa.features + std::string(isa.is_arm() ? ",+reserve-x18" : ""));
      function.addFnAttr("prefer-vector-width", "512");
      function.addFnAttr("min-legal-vector-width", "512");
    }
  }
}

std::string emit(llvm::Module& module, llvm::CodeGenFileType type) {
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager passes;
  if (machine(llvm::Triple(module.getTargetTriple()).isAArch64())
          .addPassesToEmitFile(passes, stream, nullptr, type)) {
    throw WorkError("this LLVM cannot write code for that CPU");
  }
  passes.run(module);
  return {bytes.data(), bytes.size()};
}

} // namespace

Artefact build(const schedule::CpuPlan& plan, const std::vector<std::string>& extensions) {
  Ir ir(plan.target, extensions);
  llvm::Module& module = emit_kernel(ir, lower::lower(plan));
  mark_target(module, plan.target, find_isa(ir.isa()));
  std::string faults;
  if (llvm::raw_string_ostream stream(faults); llvm::verifyModule(module, &stream)) {
    throw InternalError("the generated IR is not valid: " + faults);
  }
  Artefact artefact{.isa = ir.isa()};
  llvm::raw_string_ostream(artefact.source) << module;
  artefact.object = emit(module, object_file);
  artefact.image = link_image(artefact.object);
  return artefact;
}

std::string assemble(const std::string& source) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic diagnostic;
  const std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(source, diagnostic, context);
  if (!module) {
    throw WorkError("LLVM " LLVM_VERSION_STRING " cannot read the stored IR: " +
                    diagnostic.getMessage().str());
  }
  return emit(*module, assembly_file);
}

} // namespace ridgeline::codegen
