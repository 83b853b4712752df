#include "app/cli/command.h"
#include "app/cli/describe.h"
#include "app/cli/json.h"
#include "app/cli/output.h"
#include "app/cli/recorded_space.h"
#include "core/base/error.h"
#include "core/base/units.h"
#include "core/study/recorded.h"

#include <fmt/core.h>

#include <set>

namespace ridgeline::cli {
namespace {

int run_import(const Arguments& arguments) {
  if (arguments.words.empty()) {
    throw InputError("name the files to import: Kernel Tuner caches or T4 files");
  }
  // All are read first, so that a bad one leaves the library as it was.
  std::vector<std::shared_ptr<const Recording>> recordings;
  for (const std::string& path : arguments.words) {
    recordings.push_back(read_recorded_space(path));
  }
  store::Library library = arguments.open_library();
  ImportCounts counts;
  for (const auto& recording : recordings) {
    const auto [study, duplicate] = study::import_recording(library, *recording);
    counts.records += study.trials;
    counts.ok += study.ok;
    counts.skipped += recording->skipped;
    counts.duplicates += duplicate ? study.trials : 0;
    counts.studies.push_back(study.id);
    if (!arguments.json()) {
      print(fmt::format("Study {}: {}; {} ({} ok){}\n", study.id, subject(study),
                        counted(study.trials, "config"), format_count(study.ok),
                        duplicate ? ", in the library already" : ""));
    }
  }
  counts.tasks = std::ssize(std::set(counts.studies.begin(), counts.studies.end()));
  if (arguments.json()) {
    print(import_json(counts));
  }
  return exit_done;
}

} // namespace

Command import_command() {
  return {.name = "import",
          .summary = "Store whole recorded spaces in the library",
          .words = "FILE...",
          .notes =
              "Each Kernel Tuner cache or T4 file, plain or gzip, becomes one study. Times that the library\n"
              "has already are not stored again, whatever their file is called.\n",
          .examples = {"import convolution_A100.json.gz", "import spaces/*.json.gz --json"},
          .run = run_import};
}

} // namespace ridgeline::cli
