#include "core/results/import.h"

#include "core/base/error.h"
#include "core/base/files/file.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/network/importers/models.h"
#include "core/library/importers/staging_file.h"
#include "core/results/merge.h"
#include "core/results/staged_import.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <set>

namespace ridgeline::results {
namespace {

namespace fs = std::filesystem;
using formats::Spool;
using formats::Spooled;

constexpr std::size_t batch_bytes = 512 << 10;

// A file that has been read: its trials are in the spool, or it is a copy of a library.
struct Staged {
  Imported counts;
  std::vector<Pile> piles;
  std::optional<store::Library> library;
};

std::string skip_warning(const std::string& name, std::int64_t skipped,
                         const std::vector<std::int64_t>& lines, const std::string& cause) {
  const std::string places =
      lines.empty() ? ""
                    : fmt::format(", at line{} {}{}", lines.size() > 1 ? "s" : "", fmt::join(lines, ", "),
                                  lines.size() == most_lines_named && std::cmp_greater(skipped, lines.size())
                                      ? " and later"
                                      : "");
  return fmt::format("{}: skipped {} record{}{}; the first because {}", name, format_count(skipped),
                     skipped == 1 ? "" : "s", places, cause);
}

void stage_log(const fs::path& path, Spool& spool, Staged& staged) {
  const formats::Log log = formats::read_log(path, [&](std::size_t task, formats::LogEntry& entry) {
    staged.piles.resize(std::max(staged.piles.size(), task + 1));
    try {
      entry.trial.config = staged.piles[task].gather(entry);
    } catch (const InputError& error) {
      throw InputError(path.string() + ": " + error.what());
    }
    ++staged.counts.records;
    spool.add({task,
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
    staged.piles[task].close(log.tasks[task], staged.counts.file);
  }
}

void stage_recording(const fs::path& path, const formats::TableOptions& table, Spool& spool, Staged& staged) {
  std::size_t tasks = 0;
  const std::vector<Recording> recordings = formats::read_recordings(path, table, [&](Trial trial) {
    tasks += trial.number == 1 ? 1 : 0;
    spool.add({.pile = tasks - 1, .trial = std::move(trial)});
  });
  for (const Recording& recording : recordings) {
    staged.piles.emplace_back(recording);
    staged.counts.records += recording.configs();
  }
  staged.counts.skipped = recordings.front().skipped;
  staged.counts.warnings = warnings_of(recordings.front(), path.string());
}

// Takes a pile's trials as they come from the spool. Its study is made at the first that the library lacks.
class Filing {
public:
  Filing(const Pile& pile, store::Intake& intake)
      : intake_(intake), study_(pile.study()), like_(intake.find_like(study_)) {
    for (const store::StudyId id : like_) {
      const std::vector<std::int64_t> hashes = intake.record_hashes(id);
      known_.insert(known_.end(), hashes.begin(), hashes.end());
      // A T4 file names no kernel and no device, but its cache may come later.
      intake.name(id, study_);
    }
    std::ranges::sort(known_);
  }

  // Gives whether it was new.
  bool add(Spooled& item) {
    const bool is_log = !study_.format.empty();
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

void store_piles(Staged& staged, Spool& spool, store::Intake& intake) {
  std::vector<Filing> filings;
  filings.reserve(staged.piles.size());
  for (const Pile& pile : staged.piles) {
    filings.emplace_back(pile, intake);
  }
  // SQLite has one thread to itself, while another takes the next batch and frees the last.
  std::int64_t left = staged.counts.records;
  const auto refill = [&](std::vector<Spooled> batch) {
    batch.clear();
    for (std::size_t bytes = 0; left > 0 && bytes < batch_bytes; --left) {
      Spooled& item = batch.emplace_back(spool.take());
      staged.piles[item.pile].settle(item.trial.config);
      bytes += sizeof item + item.record.line.size() + item.trial.samples_s.size() * sizeof(double);
    }
    return batch;
  };
  std::vector<Spooled> spent;
  for (std::vector<Spooled> batch = refill({}); !batch.empty();) {
    auto next = std::async(std::launch::async, refill, std::move(spent));
    for (Spooled& item : batch) {
      staged.counts.ok += item.trial.status == Status::ok ? 1 : 0;
      staged.counts.duplicates += filings[item.pile].add(item) ? 0 : 1;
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
                                   const formats::TableOptions& table) {
  // Merging libraries needs no room in the temporary folder, which may be on the full disk that they leave.
  Spool spool(std::ranges::all_of(paths, is_database) ? Spool::Place::memory : Spool::Place::disk);
  std::vector<Staged> files;
  const std::set<fs::path> named(paths.begin(), paths.end());
  for (const fs::path& given : paths) {
    const fs::path path = formats::records_file(given);
    if (path != given && named.contains(path)) {
      continue;
    }
    Staged& staged = files.emplace_back();
    staged.counts.file = path.empty() ? path : fs::absolute(path).lexically_normal();
    if (is_database(path)) {
      staged.library = store::Library::snapshot(path);
    } else if (formats::is_network_file(path)) {
      throw InputError(fmt::format("{} is a network, and holds no results; to get some: ridgeline tune {}",
                                   path.string(), shell_quote(path.string())));
    } else if (formats::is_log(path)) {
      stage_log(path, spool, staged);
    } else {
      stage_recording(path, table, spool, staged);
    }
  }
  store::Intake intake(library);
  std::vector<Imported> imported;
  for (Staged& staged : files) {
    staged.library ? merge(*staged.library, library, intake, staged.counts)
                   : store_piles(staged, spool, intake);
    imported.push_back(std::move(staged.counts));
  }
  intake.commit();
  return imported;
}

} // namespace ridgeline::results
