// The SQLite file that holds every study. It is also how processes meet: a study writes each trial as it
// ends, and a window follows it, pauses it or stops it through the same file. One thread uses a Library at a
// time; others open their own.
#pragma once

#include "core/library/store/records.h"
#include "core/space/trial/artefact.h"
#include "core/space/trial/source_file.h"

#include <filesystem>
#include <functional>
#include <memory>

namespace ridgeline::store {

// $RIDGELINE_DB, else ridgeline/library.db under the XDG data folder.
[[nodiscard]] std::filesystem::path default_library_path();

class Library {
public:
  // Makes or migrates the file. Throws InputError, and leaves the file untouched, if it is not a Ridgeline
  // library, or is from a newer release. Only the default path's folder is made if missing. A library that
  // cannot be written opens as a `snapshot`.
  explicit Library(const std::filesystem::path& path);
  // A private copy of the library as it is now, whose file is neither changed nor migrated. Any write to it
  // throws InputError.
  [[nodiscard]] static Library snapshot(const std::filesystem::path& path);
  Library(Library&&) noexcept;
  Library& operator=(Library&&) noexcept;
  ~Library();

  [[nodiscard]] const std::filesystem::path& path() const;
  // Whether this is a snapshot, and its file has changed since. Open the library again to see that.
  [[nodiscard]] bool is_outdated() const;
  [[nodiscard]] bool is_snapshot() const;

  // Oldest first.
  [[nodiscard]] std::vector<Study> studies();
  // The same, several times sooner, with only what a list of results shows: no knobs, configs or settings.
  [[nodiscard]] std::vector<Study> outlines();
  // As `studies`, for one Task::text.
  [[nodiscard]] std::vector<Study> studies_of(const std::string& task);
  // Throws InputError if there is none.
  [[nodiscard]] Study study(StudyId id);
  // In order: those numbered above `after`, and at most `limit` of them unless that is negative.
  [[nodiscard]] std::vector<Trial> trials(StudyId id, std::int64_t after = 0, std::int64_t limit = -1);
  // Visits them all in order, holding only a few in memory at a time.
  void for_each_trial(StudyId id, const std::function<void(const Trial&)>& visit);
  // Likewise, the lines of the log that a study was imported from.
  void for_each_record(StudyId id, const std::function<void(const Record&)>& visit);
  // That of the study's best config.
  [[nodiscard]] std::optional<Artefact> artefact(StudyId id);
  // The files of a user's kernel, as the study read them, or those of a network's execution plan. Empty for
  // other tasks, and before schema 4.
  [[nodiscard]] std::vector<SourceFile> sources(StudyId id);

  // Gives the new study's id. This Library runs the study until it is destroyed or stores a state that is
  // neither running nor paused; if its process dies first, the study reads as interrupted.
  StudyId create(const Study& study, const std::vector<SourceFile>& sources = {});
  // Makes these its `sources`. Each path must stand for one content, so a file that it has already is left as
  // it is.
  void keep_sources(StudyId id, const std::map<std::string, std::string_view>& files);
  // For a network whose file has moved.
  void set_task(StudyId id, const std::string& task);
  // Passes each stored trial to `change`, and stores the study with them in one transaction. `change` may
  // alter a trial's time, samples, status, metrics and log. The study's counts, its revision and its best's
  // figures are brought up to date.
  void revise(Study& study, const std::function<void(Trial&)>& change, const Artefact* artefact = nullptr);
  // Takes over a study to resume it. Throws InputError if it is running.
  void claim(StudyId id);
  // Lets go of a study whose end could not be stored, so that it reads as interrupted.
  void release(StudyId id) noexcept;
  // Stores what changes as a study runs: its budget, state, message, check, baseline, wall_s and best, and
  // the best's artefact if one is given.
  void update(const Study& study, const Artefact* artefact = nullptr);
  // As `update`, and adds the trial and counts it, all in one transaction. The stored `trials` and `ok`
  // come from that count, whatever `study` holds.
  void append(const Study& study, const Trial& trial, const Artefact* artefact = nullptr);

  // Any process may steer a study with these. A running one obeys before it next chooses a config.
  void set_request(StudyId id, Request request);
  [[nodiscard]] Request request(StudyId id);
  // Replaces Study::narrowing, which a resume keeps; an empty one frees every knob. A running study that has
  // no untried config within it ends, and its message says so. Throws InputError as `tidied` does.
  void set_narrowing(StudyId id, const Narrowing& narrowing);
  // Asks for a config to be measured next, inside the narrowing or not. It uses budget, and waits for a
  // resume if none is left. The study drops one that is invalid or measured already.
  void enqueue(StudyId id, const Config& config);
  void dequeue(StudyId id, const Config& config);
  // Raises a running study's limits on trials and time. Throws InputError if it is not running, or has
  // neither of the limits that `more` raises.
  void add_budget(StudyId id, const Budget& more);
  [[nodiscard]] Steering steering(StudyId id);
  // For whoever runs the study: gives Steering::more, and clears it.
  [[nodiscard]] Budget take_budget(StudyId id);

  // Both throw InputError on an empty title, or a tag that is not one word.
  void rename(StudyId id, const std::string& title);
  void set_tags(StudyId id, std::vector<std::string> tags);
  // A deleted study is hidden from all else here, and can be restored until it is purged. Each takes all the
  // studies or none, and throws InputError if one is running or is not there.
  void remove(const std::vector<StudyId>& ids);
  void restore(const std::vector<StudyId>& ids);
  [[nodiscard]] std::vector<Study> deleted();
  // Drops the deleted studies for good, and shrinks the file.
  void purge();
  // A whole copy as of one moment, while others go on writing. `force` is Overwrite::force.
  void back_up(const std::filesystem::path& to, bool force = false);
  // Reads everything, and gives a sentence for each fault.
  [[nodiscard]] std::vector<std::string> verify();

private:
  friend class Intake;
  struct Impl;
  explicit Library(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

} // namespace ridgeline::store
