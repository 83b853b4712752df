// What each instruction of a loop is there for, found by following its data.
#pragma once

#include "core/compiler/codegen/llvm/machine_code/decoder.h"

#include <set>

namespace ridgeline::codegen {

// A counter that also indexes memory counts as an address.
[[nodiscard]] std::vector<Job> jobs_of(const Code& body);
// Over all its lanes; a multiply-add counts two. 0 for what is not floating-point arithmetic.
[[nodiscard]] double flops_of(const Instruction& instruction);
// What its memory operand moves. 0 for a prefetch, and for a constant of the code's own.
[[nodiscard]] int bytes_of(const Instruction& instruction);
// A division or a square root, which share one slow unit.
[[nodiscard]] bool divides(const Instruction& instruction);
// The kinds of work in it, whatever their types and widths: "add", "mul", "div", "store", "call" and a few
// more.
[[nodiscard]] std::set<std::string> operations_of(const Code& body, const std::vector<Job>& jobs);
// As InnerLoop::pass_bytes; 0 if it touches only the stack.
[[nodiscard]] int pass_bytes_of(const Code& body);
// The vector registers that bring one iteration's arithmetic to the next.
[[nodiscard]] int count_accumulators(const Code& body, const std::vector<Job>& jobs);

} // namespace ridgeline::codegen
