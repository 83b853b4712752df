// Brings an operand into a register: from memory, or through its prologue from the parts that it is made of.
#pragma once

#include "core/compiler/codegen/c/frame.h"

namespace ridgeline::codegen::gpu {

// The lanes run from `point` along the group `lanes`.
void load_operand(const Frame& frame, const Register& into, const Access& operand, const Point& point,
                  Group lanes);

// A register for each part of such a vector, named `prefix` and its number. It has one lane for each run of
// lanes that read the same element, as two 4-bit weights do with their byte, and all weights of a block with
// its scale.
[[nodiscard]] std::vector<Register> part_registers(const Frame& frame, const Access& operand,
                                                   const Point& point, Group lanes, std::int64_t width,
                                                   const std::string& prefix);
// Fills one of those, for a vector of `width` lanes.
void load_part(const Frame& frame, const Register& into, const Access& part, const Locator& locate,
               std::int64_t width);
void apply_prologue(const Frame& frame, const Register& into, const Access& operand,
                    const std::vector<Register>& parts);

} // namespace ridgeline::codegen::gpu
