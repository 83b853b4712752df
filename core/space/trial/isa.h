// The CPUs' instruction sets that kernels are built for, and the tools that build for each.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace ridgeline {

struct Isa {
  const char* name;     // As Artefact::isa has it.
  const char* base;     // As Target::isa has it: the same, less any dot-product instructions.
  const char* features; // As LLVM names them.
  const char* flags;    // As a C compiler does.

  [[nodiscard]] bool is_arm() const { return std::string_view(base) == "neon"; }
  // What a build may use beyond `base`.
  [[nodiscard]] std::vector<std::string> extensions() const;
};

[[nodiscard]] std::span<const Isa> all_isas();
// It also takes "aarch64", "arm64" and "x86-64", for what every such CPU has. Throws InputError.
[[nodiscard]] const Isa& find_isa(const std::string& name);

// Whether it is for another kind of CPU than this machine's.
[[nodiscard]] bool is_foreign(const Isa& isa);
// The name of "cc", "c++" or one of binutils that makes its code: "aarch64-linux-gnu-ld", where that is
// foreign. $RIDGELINE_CROSS replaces the part before the tool's own name.
[[nodiscard]] std::string tool_for(const Isa& isa, const std::string& tool);

} // namespace ridgeline
