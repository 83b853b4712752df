// Builds a user's C or C++ kernel with the compiler that they would ship it with: $CC or $CXX, else cc or
// c++.
#pragma once

#include "core/space/trial/isa.h"
#include "core/space/trial/unit.h"

namespace ridgeline::measure {

// Gives a shared library, for this very CPU if there is no `isa`. Throws gpu::BuildError.
[[nodiscard]] std::string compile_for_cpu(const Unit& unit, const Isa* isa = nullptr);
// The source with every header in place, the system's too. Throws as the function above does.
[[nodiscard]] std::string preprocess_for_cpu(const Unit& unit, const Isa* isa);

} // namespace ridgeline::measure
