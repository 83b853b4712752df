#include "core/device/backend/cuda/nvrtc.h"

#include "core/base/cuda_paths.h"
#include "core/base/text.h"
#include "core/device/backend/cuda/architecture.h"
#include "core/device/backend/cuda/signatures.h"
#include "core/device/backend/cuda/standard_headers.h"
#include "core/device/backend/gpu/shared_library.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::cuda {
namespace {

struct Nvrtc {
  Nvrtc() {
    const gpu::SharedLibrary library(open_library(Library::nvrtc));
    if (!library) {
      throw gpu::Unavailable(
          "NVRTC, the CUDA Toolkit's compiler library, is not installed.",
          "Install CUDA Toolkit 12 or later, and set CUDA_HOME to its folder unless that is "
          "/usr/local/cuda. Or put a python3 that has PyTorch's CUDA packages on PATH.");
    }
    RIDGELINE_NVRTC_FUNCTIONS(RIDGELINE_BIND)
    nvrtcVersion(&major, &minor);
    for (const std::filesystem::path& folder : header_folders(library.path().parent_path())) {
      includes.push_back("-I" + folder.string());
    }
  }

  RIDGELINE_NVRTC_FUNCTIONS(RIDGELINE_DECLARE)
  int major = 0;
  int minor = 0;
  std::vector<std::string> includes;
};

const Nvrtc& nvrtc() {
  static const Nvrtc bound;
  return bound;
}

void check(int result) {
  if (result != 0) {
    throw WorkError(fmt::format("NVRTC failed with error {}", result));
  }
}

std::string fetch(Handle program, int (*get_size)(Handle, std::size_t*), int (*get)(Handle, char*)) {
  std::size_t size = 0;
  check(get_size(program, &size));
  std::string bytes(size, 0);
  if (size > 0) {
    check(get(program, bytes.data()));
  }
  return bytes;
}

std::vector<std::string> options_for(const Unit& unit, int architecture) {
  const auto has_flag = [&](std::initializer_list<const char*> starts) {
    return std::ranges::any_of(starts, [&](const char* start) {
      return std::ranges::any_of(unit.flags,
                                 [&](const std::string& flag) { return flag.starts_with(start); });
    });
  };
  std::vector<std::string> options{"--ptxas-options=-v"};
  if (!has_flag({"-arch", "--gpu-architecture"})) {
    options.push_back(fmt::format("--gpu-architecture=sm_{}", architecture));
  }
  if (!has_flag({"-std", "--std"})) {
    options.emplace_back("--std=c++17");
  }
  // With a driver present, NVRTC 12.9 and later keep a cache of their own, and a hit there reports no
  // registers.
  if (std::pair(nvrtc().major, nvrtc().minor) >= std::pair(12, 9)) {
    options.emplace_back("--no-cache");
  }
  // Flags written for nvcc often have this one. NVRTC always optimises, and refuses it.
  std::ranges::copy_if(unit.flags, std::back_inserter(options),
                       [](const std::string& flag) { return flag.size() != 3 || !flag.starts_with("-O"); });
  options.insert(options.end(), nvrtc().includes.begin(), nvrtc().includes.end());
  return options;
}

// The number that comes just before `words`.
std::int64_t figure_before(std::string_view text, std::string_view words, std::int64_t otherwise) {
  const std::size_t end = text.find(words);
  if (end == std::string_view::npos || end == 0) {
    return otherwise;
  }
  const std::size_t start = text.find_last_not_of("0123456789", end - 1) + 1;
  return parse_integer(text.substr(start, end - start)).value_or(otherwise);
}

} // namespace

std::string compiler_name() {
  return fmt::format("NVRTC {}.{}", nvrtc().major, nvrtc().minor);
}

int compiler_major() {
  return nvrtc().major;
}

std::vector<std::string> include_flags() {
  return nvrtc().includes;
}

std::vector<int> known_architectures() {
  int count = 0;
  check(nvrtc().nvrtcGetNumSupportedArchs(&count));
  std::vector<int> architectures(count);
  check(nvrtc().nvrtcGetSupportedArchs(architectures.data()));
  return architectures;
}

gpu::Resources read_resources(const std::string& log, const std::string& symbol) {
  const std::size_t start = log.find("Compiling entry function '" + symbol + "'");
  const std::size_t used = log.find("Used ", start);
  if (start == std::string::npos || used == std::string::npos) {
    return {};
  }
  const std::string_view part = std::string_view(log).substr(start, log.find('\n', used) - start);
  const std::int64_t registers = figure_before(part, " registers", -1);
  return {.registers = registers,
          .spill_bytes = figure_before(part, " bytes spill stores", 0),
          .shared_bytes = figure_before(part, " bytes smem", 0),
          .max_threads = registers > 0 ? max_threads_with(registers) : -1};
}

namespace {

// Also fills `ptx`, unless that is null.
gpu::Binary build(const Unit& unit, int architecture, const std::vector<std::string>& constants,
                  std::string* ptx) {
  const Nvrtc& rtc = nvrtc();
  Handle program = nullptr;
  const Headers headers = standard_headers(unit.flags);
  check(rtc.nvrtcCreateProgram(&program, unit.source.c_str(), "kernel.cu",
                               static_cast<int>(headers.names.size()), headers.texts.data(),
                               headers.names.data()));
  const std::unique_ptr<Handle, int (*)(Handle*)> owner(&program, rtc.nvrtcDestroyProgram);
  std::vector<std::string> names;
  std::ranges::transform(unit.launches, std::back_inserter(names), &Launch::kernel);
  for (const std::string& constant : constants) {
    names.push_back("&" + constant);
  }
  for (const std::string& name : names) {
    check(rtc.nvrtcAddNameExpression(program, name.c_str()));
  }
  const std::vector<std::string> options = options_for(unit, architecture);
  std::vector<const char*> words;
  std::ranges::transform(options, std::back_inserter(words), &std::string::c_str);
  const int result = rtc.nvrtcCompileProgram(program, static_cast<int>(words.size()), words.data());
  std::string log = fetch(program, rtc.nvrtcGetProgramLogSize, rtc.nvrtcGetProgramLog);
  std::erase(log, '\0');
  if (log.find("uses too much shared data") != std::string::npos) {
    throw OverLimit("the kernel's static shared memory is over the limit; past 48 KiB it must be dynamic\n" +
                    log);
  }
  if (result != 0) {
    throw gpu::BuildError(log.empty() ? fmt::format("NVRTC failed with error {}", result) : log);
  }
  gpu::Binary binary{.code = fetch(program, rtc.nvrtcGetCUBINSize, rtc.nvrtcGetCUBIN)};
  if (binary.code.empty()) {
    throw gpu::BuildError("NVRTC made no machine code; the flags must not name a compute_ architecture");
  }
  for (const std::string& name : names) {
    const char* lowered = nullptr;
    check(rtc.nvrtcGetLoweredName(program, name.c_str(), &lowered));
    binary.symbols.emplace_back(lowered);
    if (binary.resources.size() < unit.launches.size()) {
      binary.resources.push_back(read_resources(log, lowered));
    }
  }
  if (ptx != nullptr) {
    *ptx = fetch(program, rtc.nvrtcGetPTXSize, rtc.nvrtcGetPTX);
    std::erase(*ptx, '\0');
  }
  return binary;
}

} // namespace

gpu::Binary compile(const Unit& unit, int architecture, const std::vector<std::string>& constants) {
  return build(unit, architecture, constants, nullptr);
}

std::string compile_to_ptx(const Unit& unit, int architecture) {
  std::string ptx;
  build(unit, architecture, {}, &ptx);
  return ptx;
}

} // namespace ridgeline::cuda
