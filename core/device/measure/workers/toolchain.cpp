#include "core/device/measure/workers/toolchain.h"

#include "core/base/process.h"
#include "core/base/text.h"
#include "core/task/user_kernel/kernel.h"

#include <cstdlib>
#include <mutex>

namespace ridgeline::measure {
namespace {

std::string version_text(Language language, const Isa* isa) {
  static std::mutex mutex;
  static std::map<std::vector<std::string>, std::string> known;
  std::vector<std::string> command = host_compiler(language, isa);
  command.emplace_back("--version");
  const std::lock_guard lock(mutex);
  try {
    return known.contains(command) ? known[command] : known.emplace(command, run_tool(command)).first->second;
  } catch (const WorkError& error) {
    throw WorkError(std::string(error.what()) + "; install a compiler, or name one in $CC or $CXX");
  }
}

std::string compiler_version(Language language) {
  try {
    return split(version_text(language, nullptr), '\n').front();
  } catch (const WorkError&) {
    return ""; // A build reports it.
  }
}

} // namespace

std::vector<std::string> host_compiler(Language language, const Isa* isa) {
  if (isa != nullptr && is_foreign(*isa)) {
    return {tool_for(*isa, language == Language::c ? "cc" : "c++")};
  }
  const char* chosen = std::getenv(language == Language::c ? "CC" : "CXX");
  const std::vector<std::string> words = shell_split(chosen == nullptr ? "" : chosen);
  return words.empty() ? std::vector<std::string>{language == Language::c ? "cc" : "c++"} : words;
}

std::string host_compiler_name(Language language, const Isa* isa) {
  return join(host_compiler(language, isa), " ") + " " + version_text(language, isa);
}

std::string toolchain_of(const Task& task, const DeviceInfo& device) {
  if (device.target.gpu) {
    return device.driver;
  }
  return task.visit(
      [](const tensor::Program&) {
        return std::string(std::string_view(LLVM_VERSION).empty() ? "" : "LLVM " LLVM_VERSION);
      },
      // Each of a fleet's workers may have its own compiler.
      [&](const SourceKernel& kernel) { return device.is_remote() ? "" : compiler_version(kernel.language); },
      [](const Recording&) { return std::string(); });
}

} // namespace ridgeline::measure
