#include "app/cli/recorded_space.h"

#include "app/cli/describe.h"
#include "app/cli/output.h"
#include "core/formats/recording.h"

#include <fmt/core.h>

namespace ridgeline::cli {

std::shared_ptr<const Recording> read_recorded_space(const std::string& path) {
  auto recording = formats::read_recording(path);
  if (recording->interrupted) {
    complain(fmt::format("{} was interrupted; using the {} that it holds", path,
                         counted(std::ssize(recording->trials), "config")));
  }
  if (recording->skipped > 0) {
    complain(fmt::format("{}: skipped {}; the first because {}", path, counted(recording->skipped, "record"),
                         recording->first_skip));
  }
  return recording;
}

} // namespace ridgeline::cli
