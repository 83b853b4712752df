#include "core/results/import.h"

#include "core/base/error.h"
#include "core/base/files/file.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/library/importers/staging_file.h"
#include "core/network/importers/models.h"
#include "core/results/merge.h"
#include "core/results/staged_import.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <set>

namespace ridgeline::results {
namespace {

namespace fs = std::filesystem;
using importers::StagedTrial;
using importers::StagingFile;

constexpr std::size_t batch_bytes = 512 << 10;

// A file that has been read: its trials are in the staging file, or it is a copy of a library.
struct StagedFile {
  Imported counts;
  std::vector<StagedImport> staged_imports;
  std::optional<store::Library> library;
};

std::string skip_warning(const std::string& name, std::int64_t skipped,
                         const std::vector<std::int64_t>& lines, const std::string& cause) {
  const std::string places =
      lines.empty() ? ""
                    : fmt::format(", at line{} {}{}", lines.size() > 1 ? "s" : "", fmt::join(lines, ", "),
                                  lines.size() == max_lines_named && std::cmp_greater(skipped, lines.size())
                                      ? " and later"
                                      : "");
  return fmt::format("{}: skipped {} record{}{}; the first because {}", name, format_count(skipped),
                     skipped == 1 ? "" : "s", places, cause);
}

void stage_log(const fs::path& path, StagingFile& staging_file, StagedFile& staged) {
  const importers::Log log = importers::read_log(path, [&](std::size_t task, importers::LogEntry& entry) {
    staged.staged_imports.resize(std::max(staged.staged_imports.size(), task + 1));
    try {
      entry.trial.config = staged.staged_imports[task].gather(entry);
    } catch (const InputError& error) {
      throw InputError(path.string() + ": " + error.what());
    }
    ++staged.counts.records;
    staging_file.add({task,
                      std::move(entry.trial),
                      {.hash = static_cast<std::int64_t>(entry.hash), .line = std::move(entry.line)}});
  });
  staged.counts.skipped = log.skipped;
  if (log.skipped > 0) {
    staged.counts.warnings = {skip_warning(path.string(), log.skipped, log.skipped_lines, log.first_skip)};
  }
  if (log.tasks.empty()) {
    throw InputError(path.string() + " holds no usable record; of the first, " + log.first_skip);
  }
  for (std::size_t task = 0; task < log.tasks.size(); ++task) {
    staged.staged_imports[task].close(log.tasks[task], staged.counts.file);
  }
}

void stage_recording(const fs::path& path, const importers::TableOptions& table, StagingFile& staging_file,
                     StagedFile& staged) {
  std::size_t tasks = 0;
  const std::vector<Recording> recordings = importers::read_recordings(path, table, [&](Trial trial) {
    tasks += trial.number == 1 ? 1 : 0;
    staging_file.add({.staged_import = tasks - 1, .trial = std::move(trial)});
  });
  for (const Recording& recording : recordings) {
    staged.staged_imports.emplace_back(recording);
    staged.counts.records += recording.configs();
  }
  staged.counts.skipped = recordings.front().skipped;
  staged.counts.warnings = warnings_of(recordings.front(), path.string());
}

// Takes a staged import's trials as they come from the staging file. Its study is made at the first that the
// library lacks.
class Filing {
public:
  Filing(const StagedImport& staged_import, store::Intake& intake)
      : intake_(intake), study_(staged_import.study()), like_(intake.find_like(study_)) {
    for (const store::StudyId id : like_) {
      const std::vector<std::int64_t> hashes = intake.record_hashes(id);
      known_.insert(known_.end(), hashes.begin(), hashes.end());
      // A T4 file names no kernel and no device, but its cache may come later.
      intake.name(id, study_);
    }
    std::ranges::sort(known_);
  }

  // Gives whether it was new.
  bool add(StagedTrial& item) {
    const bool is_log = study_.kind() == store::Kind::log;
    if (is_log ? std::ranges::binary_search(known_, item.record.hash) : !like_.empty()) {
      return false;
    }
    if (study_.id == 0) {
      study_.id = intake_.add(study_);
    }
    Trial& trial = item.trial;
    trial.number = item.record.trial = ++study_.trials;
    trial.wall_s = study_.wall_s += trial.phases.build_s + trial.phases.check_s + trial.phases.measure_s;
    trial.worker = "recorded";
    study_.ok += trial.status == Status::ok ? 1 : 0;
    if (trial.status == Status::ok && (!study_.best || trial.time_s < study_.best->time_s)) {
      study_.best = {
          .trial = trial.number, .config = trial.config, .time_s = trial.time_s, .ci_s = trial.ci_s};
    }
    intake_.add_trial(study_.id, trial);
    if (is_log) {
      intake_.add_record(study_.id, item.record);
    }
    return true;
  }

  void finish(Imported& counts) {
    if (study_.id != 0) {
      intake_.finish(study_);
    }
    counts.studies.push_back(study_.id != 0 ? study_.id : like_.front());
    counts.is_new.push_back(study_.id != 0);
  }

private:
  store::Intake& intake_;
  store::Study study_;
  std::vector<store::StudyId> like_;
  std::vector<std::int64_t> known_;
};

void store_staged_imports(StagedFile& staged, StagingFile& staging_file, store::Intake& intake) {
  std::vector<Filing> filings;
  filings.reserve(staged.staged_imports.size());
  for (const StagedImport& staged_import : staged.staged_imports) {
    filings.emplace_back(staged_import, intake);
  }
  // SQLite has one thread to itself, while another takes the next batch and frees the last.
  std::int64_t left = staged.counts.records;
  const auto refill = [&](std::vector<StagedTrial> batch) {
    batch.clear();
    for (std::size_t bytes = 0; left > 0 && bytes < batch_bytes; --left) {
      StagedTrial& item = batch.emplace_back(staging_file.take());
      staged.staged_imports[item.staged_import].canonicalise(item.trial.config);
      bytes += sizeof item + item.record.line.size() + item.trial.samples_s.size() * sizeof(double);
    }
    return batch;
  };
  std::vector<StagedTrial> spent;
  for (std::vector<StagedTrial> batch = refill({}); !batch.empty();) {
    auto next = std::async(std::launch::async, refill, std::move(spent));
    for (StagedTrial& item : batch) {
      staged.counts.ok += item.trial.status == Status::ok ? 1 : 0;
      staged.counts.duplicates += filings[item.staged_import].add(item) ? 0 : 1;
    }
    spent = std::exchange(batch, next.get());
  }
  for (Filing& filing : filings) {
    filing.finish(staged.counts);
  }
}

} // namespace

bool is_database(const fs::path& path) {
  constexpr std::string_view signature = "SQLite format 3";
  return read_part(path, 0, signature.size()) == signature;
}

std::vector<std::string> warnings_of(const Recording& recording, const std::string& name) {
  std::vector<std::string> warnings;
  if (recording.interrupted) {
    warnings.push_back(fmt::format("{} was interrupted; using the {} config{} that it holds", name,
                                   format_count(recording.configs()), recording.configs() == 1 ? "" : "s"));
  }
  if (recording.skipped > 0) {
    warnings.push_back(skip_warning(name, recording.skipped, recording.skipped_lines, recording.first_skip));
  }
  if (!recording.doubt.empty()) {
    warnings.push_back(name + ": " + recording.doubt);
  }
  return warnings;
}

std::vector<Imported> import_files(store::Library& library, const std::vector<fs::path>& paths,
                                   const importers::TableOptions& table) {
  // Merging libraries needs no room in the temporary folder, which may be on the full disk that they leave.
  StagingFile staging_file(std::ranges::all_of(paths, is_database) ? StagingFile::Place::memory
                                                                   : StagingFile::Place::disk);
  std::vector<StagedFile> files;
  const std::set<fs::path> named(paths.begin(), paths.end());
  for (const fs::path& given : paths) {
    const fs::path path = importers::records_file(given);
    if (path != given && named.contains(path)) {
      continue;
    }
    StagedFile& staged = files.emplace_back();
    staged.counts.file = path.empty() ? path : fs::absolute(path).lexically_normal();
    if (is_database(path)) {
      staged.library = store::Library::snapshot(path);
    } else if (importers::is_network_file(path)) {
      throw InputError(fmt::format("{} is a network, and holds no results; to get some: ridgeline tune {}",
                                   path.string(), shell_quote(path.string())));
    } else if (importers::is_log(path)) {
      stage_log(path, staging_file, staged);
    } else {
      stage_recording(path, table, staging_file, staged);
    }
  }
  store::Intake intake(library);
  std::vector<Imported> imported;
  for (StagedFile& staged : files) {
    staged.library ? merge(*staged.library, library, intake, staged.counts)
                   : store_staged_imports(staged, staging_file, intake);
    imported.push_back(std::move(staged.counts));
  }
  intake.commit();
  return imported;
}

} // namespace ridgeline::results
