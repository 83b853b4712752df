#include "core/compiler/codegen/llvm/machine_code/decoder.h"

#include "core/base/text.h"
#include "core/compiler/codegen/llvm/machine_code/x86_tables.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/Object/ELFObjectFile.h>

#include <algorithm>
#include <map>
#include <set>

namespace ridgeline::codegen {
namespace {

constexpr unsigned intel_syntax = 1;
// The parts of a memory operand, in LLVM's order.
enum MemoryPart : std::uint8_t { base, scale, index, displacement, segment, memory_parts };

class Decoder {
public:
  Decoder() { printer_->setPrintBranchImmAsAddress(true); }

  [[nodiscard]] Code decode(llvm::StringRef bytes, std::uint64_t address) const {
    Code code;
    bool has_frame = false;
    while (!bytes.empty()) {
      llvm::MCInst decoded;
      const std::uint64_t size = x86_.decode(decoded, bytes, address);
      if (size == 0) {
        throw WorkError("the kernel has an instruction that LLVM " LLVM_VERSION_STRING " does not know");
      }
      Instruction& added =
          code.emplace_back(Instruction{.address = address, .bytes = bytes.take_front(size).str()});
      add_text(added, decoded);
      add_flow(added, decoded);
      add_operands(added, decoded, has_frame);
      has_frame = has_frame || added.text == "mov rbp, rsp";
      bytes = bytes.drop_front(size);
      address += size;
    }
    return code;
  }

private:
  [[nodiscard]] unsigned widest(unsigned reg) const {
    unsigned found = reg;
    for (llvm::MCSuperRegIterator wider(reg, x86_.registers.get()); wider.isValid(); ++wider) {
      // LLVM also has pairs of mask registers, whose halves do not depend on each other.
      found = x86_.registers->isSuperRegister(found, *wider) && !name_of(*wider).starts_with('K')
                  ? unsigned{*wider}
                  : found;
    }
    return found;
  }

  [[nodiscard]] std::string_view name_of(unsigned reg) const { return x86_.registers->getName(reg); }

  [[nodiscard]] int vector_bytes(unsigned reg) const {
    const std::string_view name = name_of(reg);
    return name.starts_with("ZMM") ? 64 : name.starts_with("YMM") ? 32 : name.starts_with("XMM") ? 16 : 0;
  }

  void add_text(Instruction& instruction, const llvm::MCInst& decoded) const {
    std::string text;
    llvm::raw_string_ostream stream(text);
    // LLVM counts a branch from the instruction after it.
    printer_->printInst(&decoded, instruction.address + instruction.bytes.size(), "", *x86_.subtarget,
                        stream);
    std::ranges::replace(text, '\t', ' ');
    instruction.text = trim(text);
    instruction.mnemonic = instruction.text.substr(0, instruction.text.find(' '));
  }

  void add_flow(Instruction& instruction, const llvm::MCInst& decoded) const {
    const llvm::MCInstrDesc& opcode = x86_.opcodes->get(decoded.getOpcode());
    instruction.branches = opcode.isBranch();
    instruction.calls = opcode.isCall();
    instruction.falls_through = !opcode.isBarrier() && !opcode.isReturn();
    instruction.loads = opcode.mayLoad();
    instruction.stores = opcode.mayStore();
    if (std::uint64_t target = 0;
        x86_.analysis->evaluateBranch(decoded, instruction.address, instruction.bytes.size(), target)) {
      instruction.target = target;
    }
  }

  void add_memory(Instruction& instruction, const llvm::MCOperand* parts, bool has_frame) const {
    for (const MemoryPart part : {base, index}) {
      if (parts[part].getReg() != 0) {
        instruction.addresses.push_back(widest(parts[part].getReg()));
      }
    }
    const std::string_view from = name_of(parts[base].getReg());
    instruction.on_stack = from == "RSP" || (has_frame && from == "RBP");
    if (instruction.on_stack && parts[index].getReg() == 0) {
      instruction.slot = parts[displacement].getImm();
    }
  }

  void add_operands(Instruction& instruction, const llvm::MCInst& decoded, bool has_frame) const {
    const llvm::MCInstrDesc& opcode = x86_.opcodes->get(decoded.getOpcode());
    const unsigned count = std::min(decoded.getNumOperands(), opcode.getNumOperands());
    const auto is_memory = [&](unsigned i) {
      return i < count && opcode.operands().begin()[i].OperandType == llvm::MCOI::OPERAND_MEMORY;
    };
    for (unsigned i = 0; i < count; ++i) {
      const llvm::MCOperand& operand = decoded.getOperand(i);
      if (is_memory(i) && is_memory(i + segment) && operand.isReg() &&
          decoded.getOperand(i + scale).isImm()) {
        add_memory(instruction, &operand, has_frame);
        i += memory_parts - 1;
      } else if (operand.isReg() && operand.getReg() != 0) {
        const unsigned reg = widest(operand.getReg());
        const bool written = i < opcode.getNumDefs();
        (written        ? instruction.writes
         : is_memory(i) ? instruction.addresses
                        : instruction.reads)
            .push_back(reg);
        instruction.vector_bytes = std::max(instruction.vector_bytes, vector_bytes(operand.getReg()));
        if (written && vector_bytes(reg) > 0) {
          instruction.vector_writes.push_back(reg);
        }
      }
    }
#if LLVM_VERSION_MAJOR >= 16
    const auto implicit_reads = opcode.implicit_uses();
    const auto implicit_writes = opcode.implicit_defs();
#else
    const llvm::ArrayRef implicit_reads(opcode.getImplicitUses(), opcode.getNumImplicitUses());
    const llvm::ArrayRef implicit_writes(opcode.getImplicitDefs(), opcode.getNumImplicitDefs());
#endif
    for (const unsigned reg : implicit_reads) {
      instruction.reads.push_back(widest(reg));
    }
    for (const unsigned reg : implicit_writes) {
      instruction.writes.push_back(widest(reg));
    }
  }

  X86Tables x86_{"x86-64"};
  std::unique_ptr<llvm::MCInstPrinter> printer_{x86_.target.createMCInstPrinter(
      x86_.triple, intel_syntax, *x86_.syntax, *x86_.opcodes, *x86_.registers)};
};

template <typename T>
T checked(llvm::Expected<T> result) {
  if (!result) {
    throw WorkError("the kernel's object code cannot be read: " + toString(result.takeError()));
  }
  return std::move(*result);
}

// C++ adds a return type, scopes, template arguments and parameters, and a compiler's copy a suffix.
bool is_named(const std::string& symbol, const std::string& name) {
  for (std::size_t at = symbol.find(name); at != std::string::npos; at = symbol.find(name, at + 1)) {
    const std::size_t end = at + name.size();
    if ((at == 0 || symbol[at - 1] == ' ' || symbol[at - 1] == ':') &&
        (end == symbol.size() || symbol[end] == '(' || symbol[end] == '<' || symbol[end] == '.')) {
      return true;
    }
  }
  return false;
}

} // namespace

std::vector<Function> decode_functions(const std::string& elf, const std::string& name) {
  const auto file = checked(llvm::object::ObjectFile::createELFObjectFile({elf, "kernel"}));
  std::map<std::uint64_t, std::pair<std::string, llvm::StringRef>> all;
  std::vector<std::uint64_t> wanted;
  for (const llvm::object::ELFSymbolRef symbol : file->symbols()) {
    if (symbol.getELFType() == llvm::ELF::STT_FUNC && symbol.getSize() > 0) {
      const llvm::object::SectionRef section = *checked(symbol.getSection());
      const std::uint64_t address = checked(symbol.getAddress());
      const std::string own = llvm::demangle(checked(symbol.getName()).str());
      all[address] = {
          own, checked(section.getContents()).substr(address - section.getAddress(), symbol.getSize())};
      if (is_named(own, name)) {
        wanted.push_back(address);
      }
    }
  }
  if (wanted.empty()) {
    throw WorkError("the kernel's object code has no symbol for " + name);
  }
  const Decoder decoder;
  std::vector<Function> functions;
  std::set<std::uint64_t> seen;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (const auto found = all.find(wanted[i]); found != all.end() && seen.insert(found->first).second) {
      functions.push_back({found->second.first, decoder.decode(found->second.second, found->first)});
      for (Instruction& instruction : functions.back().code) {
        // A call that is yet to be linked points just past itself.
        if (!instruction.target || *instruction.target == instruction.address + instruction.bytes.size()) {
          continue;
        }
        const auto callee = all.find(*instruction.target);
        instruction.calls_cold =
            instruction.calls && callee != all.end() && callee->second.first.ends_with(".cold");
        if (!instruction.calls_cold) {
          wanted.push_back(*instruction.target);
        }
      }
    }
  }
  return functions;
}

} // namespace ridgeline::codegen
