// The parts of machine.h that differ between x86-64 and AArch64.
#include "core/device/backend/cpu/machine.h"

#include "core/base/text.h"

#include <array>
#include <cstdlib>
#include <fstream>

#ifdef __aarch64__
#include <asm/hwcap.h>
#include <set>
#include <sys/auxv.h>
#else
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace ridgeline::cpu {
namespace {

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != 0;
}

// One for each core.
std::vector<std::string> cpuinfo(const char* key) {
  std::vector<std::string> values;
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) {
      values.emplace_back(trim(line.substr(line.find(':') + 1)));
    }
  }
  return values;
}

} // namespace

#ifdef __aarch64__

std::vector<std::string> supported_isas() {
  return {"neon"};
}

std::vector<std::string> dot_extensions() {
  std::vector<std::string> found;
  if (!is_set("RIDGELINE_ISA") && (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) {
    found.emplace_back("neon_dot");
    if ((getauxval(AT_HWCAP2) & HWCAP2_I8MM) != 0) {
      found.emplace_back("neon_i8mm");
    }
  }
  return found;
}

bool allow_matrix_unit() {
  return false;
}

// Linux gives these cores no name, only the numbers of their maker and design.
std::string model_name() {
  const std::vector<std::string> makers = cpuinfo("CPU implementer");
  const std::vector<std::string> parts = cpuinfo("CPU part");
  std::set<std::string> kinds;
  for (std::size_t core = 0; core < std::min(makers.size(), parts.size()); ++core) {
    kinds.insert(makers[core] + "/" + parts[core]);
  }
  return kinds.empty() ? "AArch64 processor" : "AArch64 " + join({kinds.begin(), kinds.end()}, " + ");
}

// Older releases of qemu-user show the host's cores, and newer ones the maker that is reserved for software.
bool is_emulated() {
  const std::vector<std::string> makers = cpuinfo("CPU implementer");
  return is_set("RIDGELINE_EMULATOR") ||
         (makers.empty() ? !cpuinfo("vendor_id").empty() : makers.front() == "0x00");
}

#else

std::vector<std::string> supported_isas() {
  std::vector<std::string> isas;
  const bool avx2 =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("f16c");
  if (avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")) {
    isas.emplace_back("avx512");
  }
  if (avx2) {
    isas.emplace_back("avx2");
  }
  isas.emplace_back("sse2");
  return isas;
}

bool allow_matrix_unit() {
  // Older headers have no names for these.
  constexpr unsigned bf16_tile_int8 = 1U << 22 | 1U << 24 | 1U << 25;
  constexpr long request_permission = 0x1023;
  constexpr long tile_data = 18;
  std::array<unsigned, 4> words{};
  static const bool is_allowed =
      __get_cpuid_count(7, 0, words.data(), &words[1], &words[2], &words[3]) != 0 &&
      (words[3] & bf16_tile_int8) == bf16_tile_int8 &&
      syscall(SYS_arch_prctl, request_permission, tile_data) == 0;
  return is_allowed;
}

std::vector<std::string> dot_extensions() {
  std::vector<std::string> found;
  const auto add = [&](const char* name, unsigned leaf, std::size_t word, unsigned bit) {
    std::array<unsigned, 4> words{};
    if (__get_cpuid_count(7, leaf, words.data(), &words[1], &words[2], &words[3]) != 0 &&
        (words[word] >> bit & 1) != 0) {
      found.emplace_back(name);
    }
  };
  if (!is_set("RIDGELINE_ISA")) {
    add("avx512_vnni", 0, 2, 11);
    add("avx512_bf16", 1, 0, 5);
    if (found.size() == 2 && allow_matrix_unit()) {
      found.emplace_back("avx512_amx");
    }
    add("avx2_vnni", 1, 0, 4);
  }
  return found;
}

std::string model_name() {
  const std::vector<std::string> names = cpuinfo("model name");
  return names.empty() ? "x86-64 processor" : names.front();
}

bool is_emulated() {
  return is_set("RIDGELINE_EMULATOR");
}

#endif

} // namespace ridgeline::cpu
