#include "core/library/store/rows.h"

#include "core/library/store/encoding.h"
#include "core/library/store/unit_encoding.h"

#include <fmt/core.h>

#include <sys/mman.h>

namespace ridgeline::store {
namespace {

// In the order in which read_outline takes them.
constexpr std::string_view outline_columns =
    "id, parent, created_unix_s, task, title, flops, bytes, device, device_model, isa, threads, generator, "
    "strategy, objective, recorded, vendor, vendor_time_s, fingerprint, toolchain, origin, format, workload, "
    "accuracy, vendor_ci_s, busy, revision, tags, trials, best_trial, best_time_s, best_ci_s, best_raced, "
    "best_vendor_time_s, state, "
    "CASE WHEN objective <> 'time' THEN (SELECT metrics FROM trials WHERE study = studies.id AND "
    "trials.number = best_trial) END";

// In the order in which read_studies takes them.
std::string select_studies(std::string_view condition, bool deleted = false) {
  return fmt::format(
      "SELECT {}, l1_bytes, l2_bytes, l3_bytes, space, space_size, space_size_exact, seed, jobs, number, "
      "repeat, min_repeat_ms, flush_cache, timeout_s, build_timeout_s, budget_trials, budget_time_s, "
      "budget_early_stop, message, answer_check, peak_gflops, options, transfer, model, kernel, narrowing, "
      "gpu, ok, wall_s, best_config, (SELECT metrics FROM trials WHERE study = studies.id AND trials.number "
      "= best_trial) FROM studies WHERE {} AND deleted = {:d} ORDER BY id",
      outline_columns, condition, deleted);
}

template <typename Enum>
std::optional<Enum> parse_name(const std::string& name, Enum last) {
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (name == to_string(static_cast<Enum>(value))) {
      return static_cast<Enum>(value);
    }
  }
  return std::nullopt;
}

// Faults on small pages took a quarter of the time in the `library` benchmark.
void reserve_on_huge_pages(std::vector<Study>& studies, std::size_t count) {
  constexpr std::size_t huge_bytes = 2 << 20;
  studies.reserve(count);
  void* start = studies.data();
  if (std::size_t bytes = count * sizeof(Study);
      std::align(huge_bytes, huge_bytes, start, bytes) != nullptr) {
    madvise(start, bytes / huge_bytes * huge_bytes, MADV_HUGEPAGE);
  }
}

} // namespace

const std::vector<Knob>& Rows::knobs_of(std::int64_t space) {
  auto found = spaces_.find(space);
  if (found == spaces_.end()) {
    Query row = database_.query("SELECT knobs FROM spaces WHERE id = :id");
    const std::string text = row.bind(":id", space).step() ? row.bytes() : "";
    found = spaces_.emplace(space, intact(decode_knobs(text), "a space")).first;
  }
  return found->second;
}

void Rows::read_outline(Query& rows, Study& study) const {
  study.id = rows.integer();
  study.parent = rows.optional_integer();
  study.created_unix_s = rows.real();
  study.task = rows.bytes();
  study.title = rows.bytes();
  study.flops = rows.optional_real();
  study.bytes = rows.optional_real();
  study.device = rows.bytes();
  study.device_model = rows.bytes();
  study.target.isa = rows.bytes();
  study.target.threads = static_cast<int>(rows.integer());
  study.generator = rows.bytes();
  study.strategy = rows.bytes();
  study.objective = rows.bytes();
  study.recorded = rows.integer() != 0;
  study.baseline = {.vendor = rows.bytes(), .vendor_time_s = rows.optional_real()};
  study.fingerprint = rows.bytes();
  study.toolchain = rows.bytes();
  study.origin = rows.bytes();
  study.format = rows.bytes();
  study.workload = rows.bytes();
  study.accuracy = rows.bytes();
  study.target.accuracy = accuracy_named(study.accuracy);
  study.baseline.vendor_ci_s = rows.real();
  study.is_busy = rows.integer() != 0;
  study.revision = rows.integer();
  study.tags = decode_tags(rows.bytes());
  study.trials = rows.integer();
  const std::optional<std::int64_t> number = rows.optional_integer();
  const Best best{.trial = number.value_or(0),
                  .time_s = rows.real(),
                  .ci_s = rows.real(),
                  .raced = rows.integer() != 0,
                  .vendor_time_s = rows.optional_real()};
  study.best = number ? std::optional(best) : std::nullopt;
  study.state = intact(parse_name(rows.bytes(), State::failed), "a study's state");
  if (const std::string text = rows.bytes(); study.best && !text.empty()) {
    const std::map<std::string, double> metrics = intact(decode_metrics(text), "a trial's metrics");
    study.best->cost = metrics.contains("cost") ? std::optional(metrics.at("cost")) : std::nullopt;
  }
}

std::vector<Study> Rows::read_studies(Query& rows) {
  const auto small = [&] { return static_cast<int>(rows.integer()); };
  const auto flag = [&] { return rows.integer() != 0; };
  std::vector<Study> studies;
  while (rows.step()) {
    Study& study = studies.emplace_back();
    read_outline(rows, study);
    study.target.l1_bytes = rows.integer();
    study.target.l2_bytes = rows.integer();
    study.target.l3_bytes = rows.integer();
    study.knobs = knobs_of(rows.integer());
    study.space_size = {.count = rows.real(), .exact = flag()};
    study.seed = static_cast<std::uint64_t>(rows.integer());
    study.jobs = small();
    study.timing = {.number = small(),
                    .repeat = small(),
                    .min_repeat_ms = rows.real(),
                    .flush_cache = flag(),
                    .timeout_s = rows.real(),
                    .build_timeout_s = rows.real()};
    study.budget = {.trials = rows.optional_integer(),
                    .time_s = rows.optional_real(),
                    .early_stop = rows.optional_integer()};
    study.message = rows.bytes();
    study.check = rows.bytes();
    study.baseline.peak_gflops = rows.optional_real();
    study.options = intact(decode_options(rows.bytes()), "a study's options");
    study.transfer = flag();
    study.model = rows.bytes();
    study.kernel = rows.bytes();
    study.narrowing = intact(decode_narrowing(rows.bytes(), study.knobs), "a study's narrowing");
    if (const std::string gpu = rows.bytes(); !gpu.empty()) {
      study.target.gpu = intact(decode_gpu(gpu), "a study's device");
    }
    study.ok = rows.integer();
    study.wall_s = rows.real();
    if (study.best) {
      study.best->config = intact(decode_config(rows.bytes(), study.knobs), "a study's best config");
      if (const std::string text = rows.bytes(); !text.empty()) {
        study.best->relative_error =
            Trial{.metrics = intact(decode_metrics(text), "a trial's metrics")}.relative_error();
      }
    }
  }
  return studies;
}

std::vector<Study> Rows::all_studies(bool deleted) {
  Query rows = database_.query(select_studies("1", deleted));
  return read_studies(rows);
}

std::vector<Study> Rows::outlines() {
  Query rows =
      database_.query(fmt::format("SELECT {} FROM studies WHERE deleted = 0 ORDER BY id", outline_columns));
  std::vector<Study> studies;
  reserve_on_huge_pages(studies, database_.integer("SELECT count(*) FROM studies"));
  while (rows.step()) {
    read_outline(rows, studies.emplace_back());
  }
  return studies;
}

std::vector<Study> Rows::studies_of(const std::string& task) {
  Query rows = database_.query(select_studies("task = :task"));
  return read_studies(rows.bind(":task", task));
}

std::optional<Study> Rows::study(StudyId id) {
  Query rows = database_.query(select_studies("id = :id"));
  std::vector<Study> found = read_studies(rows.bind(":id", id));
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::vector<StudyId> Rows::find_recorded(const std::string& fingerprint, const std::string& strategy) {
  Query rows =
      database_.query("SELECT id FROM studies WHERE fingerprint = :fingerprint AND strategy = :strategy "
                      "AND deleted = 0 ORDER BY id");
  rows.bind(":fingerprint", fingerprint).bind(":strategy", strategy);
  std::vector<StudyId> ids;
  while (rows.step()) {
    ids.push_back(rows.integer());
  }
  return ids;
}

void Rows::name_recorded(StudyId id, const Study& study) {
  database_
      .query("UPDATE studies SET kernel = coalesce(nullif(kernel, ''), :kernel), "
             "device_model = coalesce(nullif(device_model, ''), :model) WHERE id = :id")
      .bind(":kernel", study.kernel)
      .bind(":model", study.device_model)
      .bind(":id", id)
      .step();
}

std::int64_t Rows::insert_space(const std::vector<Knob>& knobs) {
  const std::string text = encode_knobs(knobs);
  if (Query row = database_.query("SELECT id FROM spaces WHERE knobs = :knobs");
      row.bind(":knobs", text).step()) {
    return row.integer();
  }
  database_.query("INSERT INTO spaces (knobs) VALUES (:knobs)").bind(":knobs", text).step();
  return database_.last_row();
}

StudyId Rows::insert_study(const Study& study) {
  const std::int64_t space = insert_space(study.knobs);
  database_
      .query(
          "INSERT INTO studies (parent, created_unix_s, task, title, flops, device, device_model, isa, "
          "threads, l1_bytes, l2_bytes, l3_bytes, generator, space, space_size, space_size_exact, strategy, "
          "seed, jobs, objective, number, repeat, min_repeat_ms, flush_cache, timeout_s, build_timeout_s, "
          "recorded, options, transfer, model, fingerprint, kernel, narrowing, bytes, gpu, toolchain, "
          "origin, format, workload, accuracy, tags) "
          "VALUES (:parent, :created, :task, :title, :flops, :device, :model, :isa, :threads, :l1, "
          ":l2, :l3, :generator, :space, :size, :exact, :strategy, :seed, :jobs, :objective, :number, "
          ":repeat, :min_repeat, :flush, :timeout, :build_timeout, :recorded, :options, :transfer, "
          ":cost_model, :fingerprint, :kernel, :narrowing, :bytes, :gpu, :toolchain, :origin, :format, "
          ":workload, :accuracy, :tags)")
      .bind(":toolchain", study.toolchain)
      .bind(":origin", study.origin)
      .bind(":format", study.format)
      .bind(":workload", study.workload)
      .bind(":accuracy", study.accuracy)
      .bind(":tags", encode_tags(study.tags))
      .bind(":bytes", study.bytes)
      .bind(":gpu", study.target.gpu ? encode_gpu(*study.target.gpu) : std::string())
      .bind(":parent", study.parent)
      .bind(":created", study.created_unix_s)
      .bind(":task", study.task)
      .bind(":title", study.title)
      .bind(":flops", study.flops)
      .bind(":device", study.device)
      .bind(":model", study.device_model)
      .bind(":isa", study.target.isa)
      .bind(":threads", study.target.threads)
      .bind(":l1", study.target.l1_bytes)
      .bind(":l2", study.target.l2_bytes)
      .bind(":l3", study.target.l3_bytes)
      .bind(":generator", study.generator)
      .bind(":space", space)
      .bind(":size", study.space_size.count)
      .bind(":exact", study.space_size.exact)
      .bind(":strategy", study.strategy)
      .bind(":seed", study.seed)
      .bind(":jobs", study.jobs)
      .bind(":objective", study.objective)
      .bind(":number", study.timing.number)
      .bind(":repeat", study.timing.repeat)
      .bind(":min_repeat", study.timing.min_repeat_ms)
      .bind(":flush", study.timing.flush_cache)
      .bind(":timeout", study.timing.timeout_s)
      .bind(":build_timeout", study.timing.build_timeout_s)
      .bind(":recorded", study.recorded)
      .bind(":options", encode_options(study.options))
      .bind(":transfer", study.transfer)
      .bind(":cost_model", study.model)
      .bind(":fingerprint", study.fingerprint)
      .bind(":kernel", study.kernel)
      .bind(":narrowing", encode_narrowing(study.narrowing))
      .step();
  return database_.last_row();
}

void Rows::update_study(StudyId id, const Study& study) {
  Query update = database_.query(
      "UPDATE studies SET budget_trials = :trials, budget_time_s = :time, budget_early_stop = :early_stop, "
      "state = :state, message = :message, answer_check = :check, peak_gflops = :peak, vendor = :vendor, "
      "vendor_ci_s = :vendor_ci, busy = :busy, revision = :revision, vendor_time_s = :vendor_time, wall_s = "
      ":wall, best_trial = :best, best_config = :config, "
      "best_time_s = :best_time, best_ci_s = :ci, best_raced = :raced, best_vendor_time_s = "
      ":raced_vendor_time "
      "WHERE id = :id");
  update.bind(":id", id)
      .bind(":trials", study.budget.trials)
      .bind(":time", study.budget.time_s)
      .bind(":early_stop", study.budget.early_stop)
      .bind(":state", to_string(study.state))
      .bind(":message", study.message)
      .bind(":check", study.check)
      .bind(":peak", study.baseline.peak_gflops)
      .bind(":vendor", study.baseline.vendor)
      .bind(":vendor_time", study.baseline.vendor_time_s)
      .bind(":vendor_ci", study.baseline.vendor_ci_s)
      .bind(":busy", study.is_busy)
      .bind(":revision", study.revision)
      .bind(":wall", study.wall_s);
  if (const auto& best = study.best) {
    update.bind(":best", best->trial)
        .bind(":config", encode_config(best->config))
        .bind(":best_time", best->time_s)
        .bind(":ci", best->ci_s)
        .bind(":raced", best->raced)
        .bind(":raced_vendor_time", best->vendor_time_s);
  }
  update.step();
}

void Rows::set_state(StudyId id, State state) {
  database_.query("UPDATE studies SET state = :state WHERE id = :id")
      .bind(":state", to_string(state))
      .bind(":id", id)
      .step();
}

Request Rows::request(StudyId id) {
  Query row = database_.query("SELECT request FROM studies WHERE id = :id");
  return row.bind(":id", id).step() ? intact(parse_name(row.bytes(), Request::stop), "a request")
                                    : Request::stop;
}

void Rows::set_request(StudyId id, Request request) {
  database_.query("UPDATE studies SET request = :request WHERE id = :id")
      .bind(":request", to_string(request))
      .bind(":id", id)
      .step();
}

} // namespace ridgeline::store
