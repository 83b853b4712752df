#include "core/profiler/capture/event_buffer_folder.h"

#include "core/base/cuda_paths.h"
#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>

namespace ridgeline::capture {
namespace {

std::shared_ptr<Control> make_control(const std::filesystem::path& path) {
  write_file(path, std::string(sizeof(Control), 0));
  const Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  void* start = mmap(nullptr, sizeof(Control), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (start == MAP_FAILED) {
    throw WorkError(fmt::format("cannot map {}: {}", path.string(), std::strerror(errno)));
  }
  return {new (start) Control, [](Control* control) { munmap(control, sizeof(Control)); }};
}

std::string cause_of(int error) {
  switch (error) {
  case ENOSPC:
  case EDQUOT:
    return "the temporary folder was full; TMPDIR names another";
  case EMFILE:
    return "the program had too many files open; `ulimit -n` raises the limit";
  case EFBIG:
    return "the program's limit on the size of a file was reached; `ulimit -f` raises it";
  case ENOMEM:
    return "the program could map no more memory; `ulimit -v` or vm.max_map_count is the limit";
  case EACCES:
    return "the program could no longer write to the temporary folder, as after a change of user";
  case ENOENT:
    return "the temporary folder was removed, or hidden from the program";
  default:
    return fmt::format("writing to the temporary folder failed ({})", std::strerror(error));
  }
}

} // namespace

EventBufferFolder::EventBufferFolder() : control_(make_control(path() / "control")) {}

std::vector<std::string> EventBufferFolder::environment() const {
  const std::string library = sibling_program(injected_library);
  return {"NVTX_INJECTION64_PATH=" + library, "CUDA_INJECTION64_PATH=" + library,
          fmt::format("{}={}", event_buffer_variable, path().string()),
          fmt::format("{}={}", cupti_variable, join(cuda::library_candidates(cuda::Library::cupti), "\n"))};
}

std::vector<Loss> EventBufferFolder::losses() const {
  std::vector<Loss> found;
  for (std::size_t error = 0; error < control_->lost.size(); ++error) {
    if (const std::int64_t count = control_->lost[error]; count > 0) {
      found.push_back({"records lost because " + cause_of(static_cast<int>(error)), count});
    }
  }
  return found;
}

} // namespace ridgeline::capture
