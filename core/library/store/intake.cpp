#include "core/library/store/intake.h"

#include "core/library/store/library_impl.h"

namespace ridgeline::store {

Intake::Intake(Library& library)
    : library_(*library.impl_), transaction_(std::make_unique<Transaction>(library_.database)) {}

Intake::~Intake() = default;

std::vector<StudyId> Intake::find_like(const Study& study) {
  return library_.rows.find_recorded(study.fingerprint, study.strategy);
}

void Intake::name(StudyId id, const Study& study) {
  library_.rows.name_recorded(id, study);
}

std::vector<std::int64_t> Intake::record_hashes(StudyId id) {
  Query rows = library_.database.query("SELECT hash FROM records WHERE study = :id");
  std::vector<std::int64_t> hashes;
  for (rows.bind(":id", id); rows.step();) {
    hashes.push_back(rows.integer());
  }
  return hashes;
}

StudyId Intake::add(const Study& study, const std::vector<SourceFile>& sources) {
  const StudyId id = library_.rows.insert_study(study);
  library_.rows.insert_sources(id, sources);
  return id;
}

void Intake::add_trial(StudyId id, const Trial& trial) {
  library_.rows.insert_trial(id, trial);
}

void Intake::add_record(StudyId id, const Record& record) {
  library_.database
      .query("INSERT INTO records (study, number, hash, line) VALUES (:id, :number, :hash, :line)")
      .bind(":id", id)
      .bind(":number", record.trial)
      .bind(":hash", record.hash)
      .bind(":line", record.line)
      .step();
}

void Intake::finish(const Study& study, const Artefact* artefact) {
  library_.rows.update_study(study.id, study);
  library_.rows.count_trials(study.id, study.trials, study.ok);
  if (artefact != nullptr) {
    library_.rows.set_artefact(study.id, *artefact);
  }
}

void Intake::commit() {
  transaction_->commit();
}

void Library::for_each_record(StudyId id, const std::function<void(const Record&)>& visit) {
  Query rows =
      impl_->database.query("SELECT number, hash, line FROM records WHERE study = :id ORDER BY number");
  for (rows.bind(":id", id); rows.step();) {
    visit({.trial = rows.integer(), .hash = rows.integer(), .line = rows.bytes()});
  }
}

} // namespace ridgeline::store
