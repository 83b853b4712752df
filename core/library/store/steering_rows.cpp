// The rows through which one process steers a study that another runs.
#include "core/library/store/encoding.h"
#include "core/library/store/rows.h"

namespace ridgeline::store {

Steering Rows::steering(StudyId id) {
  Steering steering{.request = request(id)};
  Query row =
      database_.query("SELECT space, narrowing, more_trials, more_time_s FROM studies WHERE id = :id");
  if (!row.bind(":id", id).step()) {
    return steering;
  }
  const std::vector<Knob>& knobs = knobs_of(row.integer());
  steering.narrowing = intact(decode_narrowing(row.bytes(), knobs), "a study's narrowing");
  steering.more = {.trials = row.optional_integer(), .time_s = row.optional_real()};
  Query queue = database_.query("SELECT config FROM queue WHERE study = :id ORDER BY id");
  for (queue.bind(":id", id); queue.step();) {
    steering.queue.push_back(intact(decode_config(queue.bytes(), knobs), "a queued config"));
  }
  return steering;
}

void Rows::set_narrowing(StudyId id, const Narrowing& narrowing) {
  database_.query("UPDATE studies SET narrowing = :narrowing WHERE id = :id")
      .bind(":narrowing", encode_narrowing(narrowing))
      .bind(":id", id)
      .step();
}

void Rows::enqueue(StudyId id, const Config& config) {
  database_.query("INSERT OR IGNORE INTO queue (study, config) VALUES (:id, :config)")
      .bind(":id", id)
      .bind(":config", encode_config(config))
      .step();
}

void Rows::dequeue(StudyId id, const Config& config) {
  database_.query("DELETE FROM queue WHERE study = :id AND config = :config")
      .bind(":id", id)
      .bind(":config", encode_config(config))
      .step();
}

void Rows::set_more(StudyId id, const Budget& more) {
  database_.query("UPDATE studies SET more_trials = :trials, more_time_s = :time WHERE id = :id")
      .bind(":trials", more.trials)
      .bind(":time", more.time_s)
      .bind(":id", id)
      .step();
}

} // namespace ridgeline::store
