// x86-64 machine code as plain values, so that what follows its loops and its data needs no LLVM header.
#pragma once

#include "core/compiler/codegen/llvm/machine_code/inner_loop.h"

#include <optional>

namespace ridgeline::codegen {

// A register stands for all that overlap it: eax for rax, and xmm0 for zmm0.
using Registers = std::vector<unsigned>;

struct Instruction {
  std::uint64_t address = 0;
  std::string bytes;
  std::string mnemonic;
  std::string text;
  Registers reads; // But for `addresses`.
  Registers writes;
  Registers addresses; // Those in its memory operand.
  Registers vector_writes;
  bool loads = false;
  bool stores = false;
  bool on_stack = false; // Its memory operand is.
  bool branches = false;
  bool calls = false;
  bool calls_cold = false; // It calls a function whose name ends in ".cold", which is for rare inputs.
  bool falls_through = true;
  std::optional<std::uint64_t> target; // Of a branch or a call.
  std::optional<std::int64_t> slot;    // The offset of its memory operand, if that is fixed on the stack.
  int vector_bytes = 0;                // Of its widest vector register.
};

using Code = std::vector<Instruction>;

struct Function {
  std::string name;
  Code code;
};

// The functions of that name, and those that they call but for cold ones. Throws WorkError.
[[nodiscard]] std::vector<Function> decode_functions(const std::string& elf, const std::string& name);

} // namespace ridgeline::codegen
