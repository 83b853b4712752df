#include "tests/support/cuda_host/cuda_host.h"

#include "core/base/process.h"

#include <fmt/core.h>

#include <regex>

namespace ridgeline::testing {
namespace {

// The declarations that no macro can turn into C++.
std::string with_plain_shared(const std::string& source) {
  static const std::regex dynamic(
      R"(extern\s+__shared__\s+(?:__align__\(\d+\)\s*|alignas\(\d+\)\s*)?([^;\[\]]*[\s*])(\w+)\s*\[\s*\])");
  static const std::regex doubled(R"(\bstatic\s+__shared__|__shared__\s+static\b)");
  const std::string text =
      std::regex_replace(source, dynamic, "$1* const $2 = ($1*)cuda_host_bridge.dynamic_shared");
  return std::regex_replace(text, doubled, "__shared__");
}

std::string entry_table(const std::vector<std::string>& kernels) {
  std::string table = "\nextern \"C\" const cuda_host::Entry cuda_host_entries[] = {\n";
  for (const std::string& kernel : kernels) {
    table += fmt::format("cuda_host::entry<&{0}>(R\"name({0})name\"),\n", kernel);
  }
  return table + "{}};\n";
}

void add_flags(std::vector<std::string>& command, const std::vector<std::string>& flags) {
  for (std::size_t i = 0; i < flags.size(); ++i) {
    for (const auto& [given, ours] : {std::pair<std::string, std::string>("-I", "-I"),
                                      {"-D", "-D"},
                                      {"-U", "-U"},
                                      {"--include-path=", "-I"},
                                      {"--define-macro=", "-D"}}) {
      if (flags[i].starts_with(given)) {
        const bool is_apart = flags[i] == given && i + 1 < flags.size();
        command.push_back(ours + (is_apart ? flags[++i] : flags[i].substr(given.size())));
        break;
      }
    }
  }
}

} // namespace

std::string compile_for_host(const std::string& source, const std::vector<std::string>& kernels,
                             const std::vector<std::string>& flags) {
  const TemporaryFolder folder;
  const std::string text = folder.path() / "kernel.cu";
  const std::string library = folder.path() / "kernel.so";
  const std::string root = CUDA_HOST_ROOT;
  write_file(text, with_plain_shared(source) + entry_table(kernels));
  // Our own headers come first, so that they hide the toolkit's.
  std::vector<std::string> command{CUDA_HOST_COMPILER,
                                   "-std=c++20",
                                   "-Og",
                                   "-w",
                                   "-shared",
                                   "-fPIC",
                                   "-fno-strict-aliasing",
                                   "-fno-exceptions",
                                   "-fsanitize=alignment",
                                   "-Wl,-Bsymbolic,--as-needed",
                                   "-I" + root + "/tests/support/cuda_host/include",
                                   "-I" + root,
                                   "-include",
                                   "cuda_runtime.h"};
  // Else the static variables of templates would keep every module loaded, and be shared among them.
  command.emplace_back("-fno-gnu-unique");
  add_flags(command, flags);
  command.insert(command.end(), {"-x", "c++", text, "-o", library});
  run_tool(command);
  return read_file(library);
}

} // namespace ridgeline::testing
