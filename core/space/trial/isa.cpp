#include "core/space/trial/isa.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <array>
#include <cstdlib>

namespace ridgeline {
namespace {

#define AVX2 "+avx2,+fma,+f16c"
#define AVX512 "+avx2,+fma,+avx512f,+avx512vl,+avx512bw,+avx512dq"
#define AMX ",+amx-tile,+amx-int8,+amx-bf16"
#define AMX_FLAGS " -mamx-tile -mamx-int8 -mamx-bf16"

constexpr std::array<Isa, 11> table{{
    {"sse2", "sse2", "+sse2", "-march=x86-64"},
    {"avx2", "avx2", AVX2, "-march=x86-64-v3"},
    {"avx2_vnni", "avx2", AVX2 ",+avxvnni", "-march=x86-64-v3 -mavxvnni"},
    // Every CPU with AMX has AVX-512. This one lets the same tile code be tested on others.
    {"avx2_amx", "avx2", AVX2 AMX, "-march=x86-64-v3" AMX_FLAGS},
    {"avx512", "avx512", AVX512, "-march=x86-64-v4"},
    {"avx512_vnni", "avx512", AVX512 ",+avx512vnni", "-march=x86-64-v4 -mavx512vnni"},
    {"avx512_bf16", "avx512", AVX512 ",+avx512bf16", "-march=x86-64-v4 -mavx512bf16"},
    {"avx512_amx", "avx512", AVX512 ",+avx512vnni,+avx512bf16" AMX,
     "-march=x86-64-v4 -mavx512vnni -mavx512bf16" AMX_FLAGS},
    {"neon", "neon", "+neon", "-march=armv8-a"},
    {"neon_dot", "neon", "+neon,+dotprod", "-march=armv8.2-a+dotprod"},
    {"neon_i8mm", "neon", "+neon,+dotprod,+i8mm", "-march=armv8.2-a+dotprod+i8mm"},
}};

} // namespace

std::vector<std::string> Isa::extensions() const {
  return std::string_view(name) == base ? std::vector<std::string>() : std::vector<std::string>{name};
}

std::span<const Isa> all_isas() {
  return table;
}

const Isa& find_isa(const std::string& name) {
  const std::string wanted = name == "aarch64" || name == "arm64" || name == "aarch64-linux-gnu" ? "neon"
                             : name == "x86-64" || name == "x86_64"                              ? "sse2"
                                                                                                 : name;
  std::vector<std::string> known{"aarch64", "x86-64"};
  for (const Isa& isa : table) {
    if (known.emplace_back(isa.name) == wanted) {
      return isa;
    }
  }
  throw InputError(unknown_name("target", name, known));
}

bool is_foreign(const Isa& isa) {
#ifdef __aarch64__
  return !isa.is_arm();
#else
  return isa.is_arm();
#endif
}

std::string tool_for(const Isa& isa, const std::string& tool) {
  if (!is_foreign(isa)) {
    return tool;
  }
  const char* chosen = std::getenv("RIDGELINE_CROSS");
  const std::string prefix = chosen != nullptr && *chosen != 0 ? chosen
                             : isa.is_arm()                    ? "aarch64-linux-gnu-"
                                                               : "x86_64-linux-gnu-";
  return prefix + (tool == "cc" ? "gcc" : tool == "c++" ? "g++" : tool);
}

} // namespace ridgeline
