#include "core/compiler/codegen/llvm/machine_code/source_places.h"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ObjectFile.h>

namespace ridgeline::codegen {

std::vector<SourcePlace> source_places(const std::string& elf, const std::vector<std::uint64_t>& addresses) {
  std::vector<SourcePlace> places(addresses.size());
  auto file = llvm::object::ObjectFile::createELFObjectFile({elf, "kernel"});
  if (!file) {
    llvm::consumeError(file.takeError());
    return places;
  }
  const auto dwarf = llvm::DWARFContext::create(**file);
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    // The innermost function comes first.
    const llvm::DIInliningInfo frames =
        dwarf->getInliningInfoForAddress({addresses[i], llvm::object::SectionedAddress::UndefSection});
    const unsigned count = frames.getNumberOfFrames();
    for (unsigned depth = 0; depth < count && frames.getFrame(depth).Line > 0; ++depth) {
      const llvm::DILineInfo& frame = frames.getFrame(depth);
      places[i].path.emplace_back(frame.Line, frame.Column);
      if (places[i].line == 0 && frame.FileName == frames.getFrame(count - 1).FileName) {
        places[i].line = static_cast<int>(frame.Line);
      }
    }
  }
  return places;
}

} // namespace ridgeline::codegen
