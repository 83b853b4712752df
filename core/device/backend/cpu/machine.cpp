#include "core/device/backend/cpu/machine.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sched.h>
#include <unistd.h>

namespace ridgeline::cpu {
namespace {

std::string first_line(const std::string& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

// This process's control group and those above it, under both versions' mount points.
std::vector<std::string> control_groups(const std::string& controller) {
  std::vector<std::string> folders{"/sys/fs/cgroup/" + controller, "/sys/fs/cgroup"};
  std::ifstream file("/proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    for (std::string path = line.starts_with("0::/") ? line.substr(3) : ""; path.size() > 1;
         path.resize(path.rfind('/'))) {
      folders.push_back("/sys/fs/cgroup" + path);
    }
  }
  return folders;
}

int usable_cores() {
  cpu_set_t allowed;
  std::int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                           : sysconf(_SC_NPROCESSORS_ONLN);
  for (const std::string& folder : control_groups("cpu")) {
    std::vector<std::string> words = split(first_line(folder + "/cpu.max"), ' ');
    if (words.size() != 2) {
      words = {first_line(folder + "/cpu.cfs_quota_us"), first_line(folder + "/cpu.cfs_period_us")};
    }
    const std::int64_t quota = parse_integer(words[0]).value_or(0);
    const std::int64_t period = parse_integer(words[1]).value_or(0);
    cores = quota > 0 && period > 0 ? std::min(cores, quota / period) : cores;
  }
  return static_cast<int>(std::max<std::int64_t>(cores, 1));
}

// The kernel knows which cache a core can use. On some of AMD's CPUs sysconf adds up all of a socket's.
std::int64_t cache_bytes(int level, int name, std::int64_t fallback) {
  for (int index = 0; index < 8; ++index) {
    const std::string folder = fmt::format("/sys/devices/system/cpu/cpu0/cache/index{}/", index);
    const std::int64_t kib = parse_integer(split(first_line(folder + "size"), 'K').front()).value_or(0);
    if (kib > 0 && parse_integer(first_line(folder + "level")) == level &&
        first_line(folder + "type") != "Instruction") {
      return kib << 10;
    }
  }
  const std::int64_t bytes = sysconf(name);
  return bytes > 0 ? bytes : fallback;
}

} // namespace

Target host_target() {
  const std::vector<std::string> isas = supported_isas();
  const char* wanted = std::getenv("RIDGELINE_ISA");
  Target target{.isa = wanted != nullptr && *wanted != 0 ? wanted : isas.front(), .threads = usable_cores()};
  if (std::ranges::find(isas, target.isa) == isas.end()) {
    throw InputError(
        fmt::format("RIDGELINE_ISA is '{}', but this CPU runs only {}", target.isa, join(isas, ", ")));
  }
  target.l1_bytes = cache_bytes(1, _SC_LEVEL1_DCACHE_SIZE, target.l1_bytes);
  target.l2_bytes = cache_bytes(2, _SC_LEVEL2_CACHE_SIZE, target.l2_bytes);
  target.l3_bytes = cache_bytes(3, _SC_LEVEL3_CACHE_SIZE, target.l3_bytes);
  return target;
}

std::int64_t memory_bytes() {
  std::int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const std::string& folder : control_groups("memory")) {
    for (const char* file : {"/memory.max", "/memory.limit_in_bytes"}) {
      bytes = std::min(bytes, parse_integer(first_line(folder + file)).value_or(bytes));
    }
  }
  return bytes;
}

std::vector<std::string> vendor_names() {
  return {
#ifdef RIDGELINE_OPENBLAS
      "OpenBLAS",
#endif
#ifdef RIDGELINE_ONEDNN
      "oneDNN",
#endif
  };
}

} // namespace ridgeline::cpu
