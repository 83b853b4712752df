// NVRTC, compiling for the host.
#include "core/base/error.h"
#include "tests/support/cuda_host/cuda_host.h"
#include "tests/support/stand_in/gpu.h"

#include <nvrtc.h>

#include <algorithm>
#include <cstring>

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// bugprone-reserved-identifier)
struct _nvrtcProgram {
  std::string source;
  std::vector<std::string> names;
  std::string log;
  std::string image;
};

namespace {

template <typename T, typename U>
nvrtcResult give(T* to, U value) {
  *to = value;
  return NVRTC_SUCCESS;
}

} // namespace

nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = stand_in::setting("STAND_IN_VERSION").starts_with("12") ? 12 : 13;
  return give(minor, 0);
}

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  return give(count, 1);
}

nvrtcResult nvrtcGetSupportedArchs(int* architectures) {
  return give(architectures, stand_in::setting("STAND_IN_OLD_NVRTC").empty() ? 90 : 80);
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* /*name*/, int /*count*/,
                               const char* const* /*headers*/, const char* const* /*names*/) {
  return give(program, new _nvrtcProgram{source});
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  delete *program;
  return give(program, nullptr);
}

nvrtcResult nvrtcAddNameExpression(nvrtcProgram program, const char* const name) {
  program->names.emplace_back(name);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetLoweredName(nvrtcProgram program, const char* const name, const char** lowered) {
  const auto found = std::ranges::find(program->names, name);
  return found == program->names.end() ? NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID
                                       : give(lowered, found->c_str() + (found->starts_with('&') ? 1 : 0));
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  std::vector<std::string> flags(options, options + count);
  std::erase_if(flags, [](const std::string& flag) {
    return !flag.starts_with("-D") &&
           (!flag.starts_with("-I") || flag.ends_with("/include") || flag.ends_with("/cccl"));
  });
  std::vector<std::string> kernels = program->names;
  std::erase_if(kernels, [](const std::string& name) { return name.starts_with('&'); });
  try {
    const std::string library = ridgeline::testing::compile_for_host(program->source, kernels, flags);
    const std::size_t bytes = library.size();
    program->image = std::string(reinterpret_cast<const char*>(&bytes), sizeof bytes) + library;
    return NVRTC_SUCCESS;
  } catch (const ridgeline::WorkError& error) {
    program->log = error.what();
    return NVRTC_ERROR_COMPILATION;
  }
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t* bytes) {
  return give(bytes, program->log.size() + 1);
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log) {
  std::memcpy(log, program->log.c_str(), program->log.size() + 1);
  return NVRTC_SUCCESS;
}

// It compiles for the host, so there is no PTX.
nvrtcResult nvrtcGetPTXSize(nvrtcProgram, size_t*) {
  return NVRTC_ERROR_INVALID_PROGRAM;
}

nvrtcResult nvrtcGetPTX(nvrtcProgram, char*) {
  return NVRTC_ERROR_INVALID_PROGRAM;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* bytes) {
  return give(bytes, program->image.size());
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* image) {
  program->image.copy(image, program->image.size());
  return NVRTC_SUCCESS;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// bugprone-reserved-identifier)
