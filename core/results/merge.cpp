#include "core/results/merge.h"

#include "core/network/tune/layer_report.h"
#include "core/tuner/study/recorded.h"

#include <algorithm>
#include <set>

namespace ridgeline::results {
namespace {

using store::Library;
using store::Study;
using store::StudyId;

// The numbers of a log's trials whose records the library has.
std::set<std::int64_t> known_records(Library& from, const Study& study, store::Intake& intake) {
  std::vector<std::int64_t> hashes;
  for (const StudyId id : study.format.empty() ? std::vector<StudyId>() : intake.find_like(study)) {
    std::ranges::copy(intake.record_hashes(id), std::back_inserter(hashes));
  }
  std::ranges::sort(hashes);
  std::set<std::int64_t> known;
  from.for_each_record(study.id, [&](const store::Record& record) {
    if (std::ranges::binary_search(hashes, record.hash)) {
      known.insert(record.trial);
    }
  });
  return known;
}

// With some left out, the rest are numbered anew and have a best of their own.
void copy_trials(Library& from, StudyId source, const std::set<std::int64_t>& left_out, store::Intake& intake,
                 Study& ours) {
  ours.best = left_out.empty() ? ours.best : std::nullopt;
  ours.trials = ours.ok = 0;
  from.for_each_trial(source, [&](Trial trial) {
    if (left_out.contains(trial.number)) {
      return;
    }
    trial.number = ++ours.trials;
    ours.ok += trial.status == Status::ok ? 1 : 0;
    if (!left_out.empty() && trial.status == Status::ok && (!ours.best || trial.time_s < ours.best->time_s)) {
      ours.best = {.trial = trial.number, .config = trial.config, .time_s = trial.time_s, .ci_s = trial.ci_s};
    }
    intake.add_trial(ours.id, trial);
  });
  std::int64_t number = 0;
  from.for_each_record(source, [&](const store::Record& record) {
    if (!left_out.contains(record.trial)) {
      intake.add_record(ours.id, {++number, record.hash, record.line});
    }
  });
}

// The same run, or that run after a resume. One that was resumed in both libraries is two studies.
bool holds(Library& into, const Study& ours, Library& from, const Study& theirs) {
  if (ours.created_unix_s != theirs.created_unix_s || ours.seed != theirs.seed ||
      ours.trials < theirs.trials) {
    return false;
  }
  const auto last_end_s = [&](Library& library, StudyId id) {
    const std::vector<Trial> last = library.trials(id, theirs.trials - 1, 1);
    return last.empty() ? 0 : last.front().wall_s;
  };
  return theirs.trials == 0 || last_end_s(into, ours.id) == last_end_s(from, theirs.id);
}

std::optional<StudyId> find_copy(Library& from, const Study& study, bool has_every_record, Library& into,
                                 store::Intake& intake) {
  if (study.strategy == study::whole_import) {
    const std::vector<StudyId> like = intake.find_like(study);
    return !like.empty() && (study.format.empty() || has_every_record) ? std::optional(like.front())
                                                                       : std::nullopt;
  }
  for (const Study& ours : into.studies_of(study.task)) {
    if (holds(into, ours, from, study)) {
      return ours.id;
    }
  }
  return std::nullopt;
}

Artefact renumbered(network::LayerReport layer_report, const std::map<StudyId, StudyId>& new_ids) {
  layer_report.current.reset();
  for (network::Row& row : layer_report.rows) {
    const auto found = new_ids.find(row.study.value_or(0));
    row.study = found == new_ids.end() ? std::nullopt : std::optional(found->second);
  }
  return network::to_artefact(layer_report);
}

} // namespace

void merge(Library& from, Library& into, store::Intake& intake, Imported& counts) {
  std::map<StudyId, StudyId> new_ids;
  std::map<StudyId, Study> networks; // By their old ids. They are finished once their layers have new ones.
  for (const Study& theirs : from.studies()) {
    counts.records += theirs.trials;
    counts.ok += theirs.ok;
    const std::set<std::int64_t> left_out = known_records(from, theirs, intake);
    const std::optional<StudyId> known =
        find_copy(from, theirs, std::ssize(left_out) == theirs.trials, into, intake);
    Study ours = theirs;
    if (known) {
      counts.duplicates += theirs.trials;
      ours.id = *known;
    } else {
      ours.origin = theirs.origin.empty() ? counts.file.string() : theirs.origin;
      ours.parent =
          new_ids.contains(theirs.parent.value_or(0)) ? std::optional(new_ids[*theirs.parent]) : std::nullopt;
      ours.id = intake.add(ours, from.sources(theirs.id));
      copy_trials(from, theirs.id, left_out, intake, ours);
      counts.duplicates += std::ssize(left_out);
      if (theirs.is_network()) {
        networks[theirs.id] = ours;
      } else {
        const std::optional<Artefact> artefact = from.artefact(theirs.id);
        intake.finish(ours, artefact ? &*artefact : nullptr);
      }
    }
    counts.studies.push_back(new_ids[theirs.id] = ours.id);
    counts.is_new.push_back(!known);
  }
  for (const auto& [id, ours] : networks) {
    const Artefact artefact = renumbered(network::layer_report_of(from, id), new_ids);
    intake.finish(ours, &artefact);
  }
}

} // namespace ridgeline::results
