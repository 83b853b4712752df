// The rows of what a study measured: its trials, and its best kernel.
#include "core/library/store/encoding.h"
#include "core/library/store/rows.h"
#include "core/library/store/unit_encoding.h"

#include <utility>

namespace ridgeline::store {

void Rows::insert_trial(StudyId id, const Trial& trial) {
  const bool ok = trial.status == Status::ok;
  Query insert = database_.query(
      "INSERT INTO trials (study, number, config, status, time_s, ci_s, samples_s, metrics, log, worker, "
      "propose_s, build_s, check_s, measure_s, wall_s) VALUES (:study, :number, :config, :status, :time, "
      ":ci, "
      ":samples, :metrics, :log, :worker, :propose, :build, :check, :measure, :wall)");
  if (ok) {
    insert.bind(":time", trial.time_s).bind(":ci", trial.ci_s);
  }
  insert.bind(":study", id)
      .bind(":number", trial.number)
      .bind(":config", encode_config(trial.config))
      .bind(":status", to_string(trial.status))
      .bind(":samples", Blob{encode_samples(trial.samples_s)})
      .bind(":metrics", encode_metrics(trial.metrics))
      .bind(":log", trial.log)
      .bind(":worker", trial.worker)
      .bind(":propose", trial.phases.propose_s)
      .bind(":build", trial.phases.build_s)
      .bind(":check", trial.phases.check_s)
      .bind(":measure", trial.phases.measure_s)
      .bind(":wall", trial.wall_s)
      .step();
}

void Rows::update_trial(StudyId id, const Trial& trial) {
  Query update =
      database_.query("UPDATE trials SET status = :status, time_s = :time, ci_s = :ci, samples_s = :samples, "
                      "metrics = :metrics, log = :log WHERE study = :study AND number = :number");
  if (trial.status == Status::ok) {
    update.bind(":time", trial.time_s).bind(":ci", trial.ci_s);
  }
  update.bind(":study", id)
      .bind(":number", trial.number)
      .bind(":status", to_string(trial.status))
      .bind(":samples", Blob{encode_samples(trial.samples_s)})
      .bind(":metrics", encode_metrics(trial.metrics))
      .bind(":log", trial.log)
      .step();
}

void Rows::count_trials(StudyId id, std::int64_t trials, std::int64_t ok) {
  database_.query("UPDATE studies SET trials = trials + :trials, ok = ok + :ok WHERE id = :id")
      .bind(":trials", trials)
      .bind(":ok", ok)
      .bind(":id", id)
      .step();
}

std::vector<Trial> Rows::trials(StudyId id, std::int64_t after, std::int64_t limit) {
  Query space = database_.query("SELECT space FROM studies WHERE id = :id");
  if (!space.bind(":id", id).step()) {
    return {};
  }
  const std::vector<Knob>& knobs = knobs_of(space.integer());
  Query rows = database_.query(
      "SELECT number, config, status, time_s, ci_s, samples_s, metrics, log, worker, propose_s, build_s, "
      "check_s, measure_s, wall_s FROM trials WHERE study = :id AND number > :after ORDER BY number LIMIT "
      ":limit");
  rows.bind(":id", id).bind(":after", after).bind(":limit", limit);
  std::vector<Trial> trials;
  while (rows.step()) {
    Trial& trial = trials.emplace_back();
    trial.number = rows.integer();
    trial.config = intact(decode_config(rows.bytes(), knobs), "a trial's config");
    trial.status = intact(parse_status(rows.bytes()), "a trial's status");
    trial.time_s = rows.real();
    trial.ci_s = rows.real();
    trial.samples_s = intact(decode_samples(rows.bytes()), "a trial's samples");
    trial.metrics = intact(decode_metrics(rows.bytes()), "a trial's metrics");
    trial.log = rows.bytes();
    trial.worker = rows.bytes();
    trial.phases = {
        .propose_s = rows.real(), .build_s = rows.real(), .check_s = rows.real(), .measure_s = rows.real()};
    trial.wall_s = rows.real();
  }
  return trials;
}

std::optional<Artefact> Rows::artefact(StudyId id) {
  Query row = database_.query("SELECT isa, object, source, image, unit FROM artefacts WHERE study = :id");
  if (!row.bind(":id", id).step()) {
    return std::nullopt;
  }
  Artefact artefact{.isa = row.bytes(), .object = row.bytes(), .source = row.bytes(), .image = row.bytes()};
  if (const std::string unit = row.bytes(); !unit.empty()) {
    artefact.unit = intact(decode_unit(unit), "a study's kernel");
    artefact.unit->source = std::exchange(artefact.source, {});
  }
  return artefact;
}

void Rows::set_artefact(StudyId id, const Artefact& artefact) {
  database_
      .query("REPLACE INTO artefacts (study, isa, object, source, unit, image) VALUES (:id, :isa, :object, "
             ":source, "
             ":unit, :image)")
      .bind(":image", Blob{artefact.unit ? std::string_view(artefact.image) : ""})
      .bind(":id", id)
      .bind(":isa", artefact.isa)
      .bind(":object", Blob{artefact.object})
      .bind(":source", artefact.unit ? artefact.unit->source : artefact.source)
      .bind(":unit", artefact.unit ? encode_unit(*artefact.unit) : std::string())
      .step();
}

void Rows::remove_artefact(StudyId id) {
  database_.query("DELETE FROM artefacts WHERE study = :id").bind(":id", id).step();
}

} // namespace ridgeline::store
