// Opens the files that the user drops on the window or picks in a dialog: a library, or other tuners'
// results.
#pragma once

#include "core/library/store/records.h"
#include "widgets/state/job.h"

#include <filesystem>

namespace ridgeline::results {
struct Imported;
}

namespace ridgeline::widgets {

class Workspace;

class FileOpener {
public:
  explicit FileOpener(Workspace& workspace) : workspace_(workspace) {}

  // One library, which takes the place of the open one, or any number of other tuners' results, which are
  // added to it whole. Their content says which. Leads to `library_opened`, `study_wanted` or `problem`.
  void open_files(const std::vector<std::filesystem::path>& paths);
  // Adds them all to the open library, other libraries too. Leads to `study_wanted`, `results_wanted` or
  // `problem`.
  void import_files(const std::vector<std::filesystem::path>& paths);
  [[nodiscard]] bool busy() const { return job_.busy(); }

private:
  void show_import(const results::Imported& imported, const store::Study& first);

  Workspace& workspace_;
  Job job_;
};

} // namespace ridgeline::widgets
