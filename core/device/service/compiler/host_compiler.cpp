#include "core/device/service/compiler/host_compiler.h"

#include "core/base/process.h"
#include "core/base/text.h"
#include "core/device/backend/gpu/binary.h"
#include "core/device/measure/workers/toolchain.h"

#include <algorithm>
#include <fcntl.h>

namespace ridgeline::measure {
namespace {

// `options` choose what the compiler makes, and that is what this gives.
std::string run_compiler(const Unit& unit, const Isa* isa, const std::vector<std::string>& options) {
  const MemoryFile source(unit.source);
  const MemoryFile log;
  const TemporaryFolder folder;
  const std::filesystem::path product = folder.path() / "kernel.so";
  std::vector<std::string> command = host_compiler(unit.language, isa);
  std::ranges::copy(split(isa != nullptr ? isa->flags : "-march=native", ' '), std::back_inserter(command));
  command.insert(command.end(), options.begin(), options.end());
  // The user's flags come later, so they win.
  command.insert(command.end(), {"-O3", "-pipe", "-fPIC", "-fvisibility=hidden", "-o", product, "-x",
                                 to_string(unit.language), source.path(), "-x", "none"});
  command.insert(command.end(), unit.flags.begin(), unit.flags.end());
  command.emplace_back("-lm");
  const Descriptor output(open(log.path().c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  const int status = Process({.command = command,
                              .environment = {"LC_ALL=C", "TMPDIR=" + folder.path().string()},
                              .output = output.get()})
                         .wait();
  if (status != 0) {
    const std::string text = read_file(log.path());
    throw gpu::BuildError(text.empty() ? command.front() + " " + describe_end(status) : text);
  }
  return read_file(product);
}

} // namespace

std::string compile_for_cpu(const Unit& unit, const Isa* isa) {
  // A name of the user's must not bind to one in the runner, and a missing one is a build error.
  return run_compiler(unit, isa, {"-shared", "-Wl,-Bsymbolic,-z,defs"});
}

std::string preprocess_for_cpu(const Unit& unit, const Isa* isa) {
  // With no line marks, which would name a temporary file, and no warnings about unused linker flags.
  return run_compiler(unit, isa, {"-E", "-P", "-w"});
}

} // namespace ridgeline::measure
