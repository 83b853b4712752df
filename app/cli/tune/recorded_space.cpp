#include "app/cli/tune/recorded_space.h"

#include "app/cli/output.h"
#include "core/base/error.h"
#include "core/network/importers/models.h"
#include "core/results/import.h"

namespace ridgeline::cli {

std::shared_ptr<const Recording> read_recorded_space(const std::string& path) {
  if (importers::is_network_file(path)) {
    throw InputError(path + " is a network, and this takes a recorded space");
  }
  auto recording = importers::read_recording(path);
  for (const std::string& warning : results::warnings_of(*recording, path)) {
    complain(warning);
  }
  return recording;
}

} // namespace ridgeline::cli
