#include "core/space/trial/image.h"

#include "core/base/error.h"
#include "core/base/process.h"
#include "core/space/trial/isa.h"

#include <cstring>
#include <elf.h>

namespace ridgeline {

std::string link_image(const std::string& object) {
  const MemoryFile input(object);
  const MemoryFile output;
  Elf64_Ehdr header{};
  std::memcpy(&header, object.data(), std::min(object.size(), sizeof header));
  const Isa& isa = find_isa(header.e_machine == EM_AARCH64 ? "aarch64" : "x86-64");
  std::vector<std::string> command{tool_for(isa, "ld"), "-shared", "-o", output.path(), input.path()};
  if (isa.is_arm()) {
    // Its pages may be 64 KiB, to which this would pad the file.
    command.insert(command.end(), {"-z", "norelro"});
  }
  try {
    run_tool(command);
  } catch (const WorkError& error) {
    throw WorkError(error.what() + std::string(is_foreign(isa)
                                                   ? "; code for another kind of CPU needs its "
                                                     "binutils, such as binutils-aarch64-linux-gnu"
                                                   : ""));
  }
  return read_file(output.path());
}

} // namespace ridgeline
