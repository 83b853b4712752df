// Records to rows and back. Each statement sits beside the code that binds or reads it; the Library adds
// transactions and locks.
#pragma once

#include "core/library/store/records.h"
#include "core/library/store/sqlite/sqlite.h"
#include "core/space/trial/artefact.h"
#include "core/space/trial/source_file.h"

namespace ridgeline::store {

class Rows {
public:
  explicit Rows(Database& database) : database_(database) {}

  // Each gives the state as it was stored, whether or not the study's process lives.
  [[nodiscard]] std::vector<Study> all_studies(bool deleted = false);
  [[nodiscard]] std::vector<Study> studies_of(const std::string& task);
  [[nodiscard]] std::optional<Study> study(StudyId id);
  [[nodiscard]] std::vector<Trial> trials(StudyId id, std::int64_t after, std::int64_t limit);
  [[nodiscard]] std::optional<Artefact> artefact(StudyId id);
  [[nodiscard]] std::vector<SourceFile> sources(StudyId id);
  [[nodiscard]] Request request(StudyId id);
  [[nodiscard]] Steering steering(StudyId id);
  [[nodiscard]] std::vector<StudyId> find_recorded(const std::string& fingerprint,
                                                   const std::string& strategy);

  // Stores only what never changes; `update_study` stores the rest.
  StudyId insert_study(const Study& study);
  void update_study(StudyId id, const Study& study);
  void insert_sources(StudyId id, const std::vector<SourceFile>& files);
  void drop_unused_texts();
  void insert_trial(StudyId id, const Trial& trial);
  // Only what Library::revise may change.
  void update_trial(StudyId id, const Trial& trial);
  void count_trials(StudyId id, std::int64_t trials, std::int64_t ok);
  // Fills in a recorded study's kernel and device, where it has none.
  void name_recorded(StudyId id, const Study& study);
  void set_artefact(StudyId id, const Artefact& artefact);
  void remove_artefact(StudyId id);
  void set_state(StudyId id, State state);
  void set_request(StudyId id, Request request);
  void set_narrowing(StudyId id, const Narrowing& narrowing);
  void enqueue(StudyId id, const Config& config);
  void dequeue(StudyId id, const Config& config);
  void set_more(StudyId id, const Budget& more);

  // See Library::outlines.
  [[nodiscard]] std::vector<Study> outlines();

private:
  void read_outline(Query& rows, Study& study) const;
  std::vector<Study> read_studies(Query& rows);
  const std::vector<Knob>& knobs_of(std::int64_t space);
  std::int64_t insert_space(const std::vector<Knob>& knobs);
  std::int64_t insert_text(const std::string& content);

  template <typename T>
  T intact(std::optional<T> decoded, const char* what) const {
    if (!decoded) {
      throw InputError("the library " + database_.path().string() + " is damaged: " + what +
                       " cannot be read");
    }
    return std::move(*decoded);
  }

  Database& database_;
  std::map<std::int64_t, std::vector<Knob>> spaces_; // Spaces never change, so each is parsed once.
};

} // namespace ridgeline::store
