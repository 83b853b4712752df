#include "core/fleet/worker/recorder.h"

#include "core/base/text.h"
#include "core/capture/profile.h"
#include "core/capture/spool.h"

#include <fstream>

namespace ridgeline::fleet {

Recorder::Recorder() {
  const std::string library = sibling_program(capture::injected_library);
  environment_ = {"NVTX_INJECTION64_PATH=" + library, "CUDA_INJECTION64_PATH=" + library,
                  capture::spool_variable + ("=" + folder_.path().string())};
  const capture::Control control;
  write_file(folder_.path() / "control", {reinterpret_cast<const char*>(&control), sizeof control});
}

std::vector<SpoolPiece> Recorder::pieces() const {
  std::vector<SpoolPiece> pieces;
  for (const auto& entry : std::filesystem::directory_iterator(folder_.path())) {
    const std::optional<std::int64_t> process = parse_integer(entry.path().stem().string());
    std::ifstream file(entry.path(), std::ios::binary);
    std::string bytes(most_inline_bytes, 0);
    for (std::int64_t offset = 0; process && pieces.size() < most_spool_pieces &&
                                  file.read(bytes.data(), std::ssize(bytes)).gcount() > 0;
         offset += file.gcount()) {
      pieces.push_back({*process, capture::clock_ns(), offset, bytes.substr(0, file.gcount())});
    }
  }
  return pieces;
}

} // namespace ridgeline::fleet
