// Stores finished studies in one transaction, so that an import that fails changes nothing. Other writers
// wait while one exists, so read the files first.
#pragma once

#include "core/library/store/library.h"

namespace ridgeline::store {

class Transaction;

class Intake {
public:
  explicit Intake(Library& library);
  ~Intake();

  // The studies with this one's fingerprint and strategy, oldest first.
  [[nodiscard]] std::vector<StudyId> find_like(const Study& study);
  // Fills in a recorded study's kernel and device, where it has none.
  void name(StudyId id, const Study& study);
  [[nodiscard]] std::vector<std::int64_t> record_hashes(StudyId id);

  [[nodiscard]] StudyId add(const Study& study, const std::vector<SourceFile>& sources = {});
  void add_trial(StudyId id, const Trial& trial);
  void add_record(StudyId id, const Record& record);
  // Once for each study, after its trials: stores its counts and all that Library::update does.
  void finish(const Study& study, const Artefact* artefact = nullptr);
  // Without this, nothing is stored.
  void commit();

private:
  Library::Impl& library_;
  std::unique_ptr<Transaction> transaction_;
};

} // namespace ridgeline::store
