#include "widgets/state/control/file_opener.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/results/import.h"
#include "widgets/state/control/file_kind.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/workspace.h"

#include <QTimer>

namespace ridgeline::widgets {

// Files that come during an import wait for it, since a newer job would drop its result.
constexpr int busy_poll_ms = 50;

void FileOpener::open_files(const std::vector<std::filesystem::path>& paths) {
  if (job_.busy()) {
    QTimer::singleShot(busy_poll_ms, &workspace_, [this, paths] { open_files(paths); });
    return;
  }
  job_.run([paths] { return library_among(paths); },
           [this, paths](const std::optional<std::filesystem::path>& library) {
             library ? workspace_.switch_library(*library) : import_files(paths);
           },
           workspace_.report());
}

void FileOpener::import_files(const std::vector<std::filesystem::path>& paths) {
  if (job_.busy()) {
    QTimer::singleShot(busy_poll_ms, &workspace_, [this, paths] { import_files(paths); });
    return;
  }
  // One at a time, so that each shows as it comes and a bad one costs only itself.
  const auto go_on = [this, rest = std::vector(paths.begin() + 1, paths.end())] {
    if (!rest.empty()) {
      import_files(rest);
    }
  };
  const std::string name = paths.front().filename().string();
  Q_EMIT workspace_.remark(QString::fromStdString("Reading " + name + "…"));
  job_.run(
      [library = workspace_.library_path(), file = paths.front()] {
        store::Library into(library);
        results::Imported imported = results::import_files(into, {file}).front();
        const store::Study first =
            imported.studies.empty() ? store::Study() : into.study(imported.studies.front());
        return std::pair(std::move(imported), first);
      },
      [this, go_on](const auto& done) {
        show_import(done.first, done.second);
        go_on();
      },
      [this, go_on](const std::string& message) {
        workspace_.report()(message);
        go_on();
      });
}

void FileOpener::show_import(const results::Imported& imported, const store::Study& first) {
  const std::string name = imported.file.filename().string();
  Q_EMIT workspace_.remark(QString::fromStdString(
      name + ": " + count_of(imported.records, "record") +
      (imported.duplicates == 0 ? "" : ", " + format_count(imported.duplicates) + " known already") +
      (imported.skipped == 0
           ? ""
           : "; left out " + count_of(imported.skipped, "damaged, repeated or invalid record")) +
      (imported.warnings.empty() ? "" : ". " + join(imported.warnings, ". "))));
  if (imported.studies.size() == 1) {
    workspace_.list(first);
    Q_EMIT workspace_.study_wanted(first.id);
    Q_EMIT workspace_.recording_opened(QString::fromStdString(imported.file.string()));
    return;
  }
  workspace_.refresh();
  Q_EMIT workspace_.view_wanted("library");
  // Only a log's studies are sure to have one origin.
  Q_EMIT workspace_.results_wanted(
      QString::fromStdString(first.origin == imported.file && imported.duplicates == 0 ? name : ""));
}

} // namespace ridgeline::widgets
