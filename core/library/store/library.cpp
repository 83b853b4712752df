#include "core/library/store/library.h"

#include "core/library/store/library_impl.h"
#include "core/library/store/sqlite/opening.h"
#include "core/library/store/sqlite/snapshot.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>

namespace ridgeline::store {
namespace {

namespace fs = std::filesystem;

fs::path path_from(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

// Empty if there is no home.
fs::path path_in_data_folder() {
  const fs::path name = "ridgeline/library.db";
  if (const fs::path data = path_from("XDG_DATA_HOME"); data.is_absolute()) {
    return data / name;
  }
  const fs::path home = path_from("HOME");
  return home.empty() ? home : home / ".local/share" / name;
}

[[noreturn]] void refuse(const fs::path& path, std::string_view cause) {
  throw InputError(fmt::format("cannot open the library {}: {}", path.string(), cause));
}

Database open_database(const fs::path& path) {
  if (path.empty()) {
    throw InputError("the library's path is empty");
  }
  std::error_code error;
  if (path == path_in_data_folder() && !fs::create_directories(path.parent_path(), error) && error) {
    refuse(path, error.message());
  }
  if (fs::exists(path, error) && !fs::is_regular_file(path, error)) {
    refuse(path, fs::is_directory(path, error) ? "it is a folder" : "it is not a regular file");
  }
  const fs::path whole = fs::weakly_canonical(fs::absolute(path), error);
  if (error) {
    refuse(path, error.message());
  }
  return open_library_file(path, sharing_of(whole));
}

} // namespace

fs::path default_library_path() {
  fs::path path = path_from("RIDGELINE_DB");
  if (path.empty()) {
    path = path_in_data_folder();
  }
  if (path.empty()) {
    throw InputError("HOME is not set, so there is no default library; name one with --db or RIDGELINE_DB");
  }
  return path;
}

Library::Impl::Impl(const fs::path& path, Database (*open)(const fs::path&))
    : stamp(stamp_of(path)), database(open(path)),
      while_running(uses_write_ahead_log(path) ? Commit::quick : Commit::durable), rows(database),
      locks(path) {}

// A study that ends stores its state and then unlocks. So one found unlocked is read again before it is
// called interrupted.
Study Library::Impl::settled(Study study) {
  if (is_live(study.state) && !locks.held(study.id)) {
    study = rows.study(study.id).value_or(study);
    if (is_live(study.state) && !locks.held(study.id)) {
      study.state = State::interrupted;
    }
  }
  return study;
}

std::vector<Study> Library::Impl::settled(std::vector<Study> studies) {
  for (Study& study : studies) {
    if (is_live(study.state)) {
      study = settled(std::move(study));
    }
  }
  return studies;
}

void Library::Impl::store_with_artefact(const Study& study, const Artefact* artefact) {
  rows.update_study(study.id, study);
  if (artefact != nullptr) {
    rows.set_artefact(study.id, *artefact);
  } else if (!study.best) {
    rows.remove_artefact(study.id);
  }
}

void Library::Impl::store(const Study& study, const Trial* trial, const Artefact* artefact) {
  Transaction transaction(database, is_live(study.state) ? while_running : Commit::durable);
  if (trial != nullptr) {
    rows.insert_trial(study.id, *trial);
    rows.count_trials(study.id, 1, trial->status == Status::ok ? 1 : 0);
    rows.dequeue(study.id, trial->config);
  }
  store_with_artefact(study, artefact);
  transaction.commit();
  if (!is_live(study.state)) {
    locks.release(study.id);
  }
}

Library::Library(const fs::path& path) : impl_(std::make_unique<Impl>(path, open_database)) {}
Library::Library(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Library::Library(Library&&) noexcept = default;
Library& Library::operator=(Library&&) noexcept = default;
Library::~Library() = default;

Library Library::snapshot(const fs::path& path) {
  try {
    auto impl = std::make_unique<Impl>(path, take_snapshot);
    impl->database.forbid_writes("it was opened as a copy");
    return Library(std::move(impl));
  } catch (const SqliteError& failure) {
    throw InputError(fmt::format("cannot read {}: {}", path.string(), failure.cause));
  }
}

const fs::path& Library::path() const {
  return impl_->database.path();
}

bool Library::is_snapshot() const {
  return impl_->database.read_only();
}

bool Library::is_outdated() const {
  return is_snapshot() && stamp_of(path()) != impl_->stamp;
}

std::vector<Study> Library::studies() {
  return impl_->settled(impl_->rows.all_studies());
}

std::vector<Study> Library::outlines() {
  return impl_->settled(impl_->rows.outlines());
}

std::vector<Study> Library::studies_of(const std::string& task) {
  return impl_->settled(impl_->rows.studies_of(task));
}

Study Library::study(StudyId id) {
  std::optional<Study> found = impl_->rows.study(id);
  if (!found) {
    throw InputError(
        fmt::format("there is no study {} in {}; `ridgeline studies` lists them", id, path().string()));
  }
  return impl_->settled(std::move(*found));
}

std::vector<Trial> Library::trials(StudyId id, std::int64_t after, std::int64_t limit) {
  return impl_->rows.trials(id, after, limit);
}

void Library::for_each_trial(StudyId id, const std::function<void(const Trial&)>& visit) {
  constexpr std::int64_t page_size = 512;
  for (auto page = trials(id, 0, page_size); !page.empty();
       page = trials(id, page.back().number, page_size)) {
    for (const Trial& trial : page) {
      visit(trial);
    }
  }
}

std::optional<Artefact> Library::artefact(StudyId id) {
  return impl_->rows.artefact(id);
}

std::vector<SourceFile> Library::sources(StudyId id) {
  return impl_->rows.sources(id);
}

void Library::keep_sources(StudyId id, const std::map<std::string, std::string_view>& files) {
  Transaction transaction(impl_->database);
  std::set<std::string> known;
  Query rows = impl_->database.query("SELECT path FROM sources WHERE study = :id");
  for (rows.bind(":id", id); rows.step();) {
    known.insert(rows.bytes());
  }
  for (const auto& [path, content] : files) {
    if (known.erase(path) == 0) {
      impl_->rows.insert_sources(id, {SourceFile::whole(path, std::string(content))});
    }
  }
  for (const std::string& path : known) {
    impl_->database.query("DELETE FROM sources WHERE study = :id AND path = :path")
        .bind(":id", id)
        .bind(":path", path)
        .step();
  }
  impl_->rows.drop_unused_texts();
  transaction.commit();
}

void Library::set_task(StudyId id, const std::string& task) {
  impl_->database.query("UPDATE studies SET task = :task WHERE id = :id")
      .bind(":task", task)
      .bind(":id", id)
      .step();
}

void Library::revise(Study& study, const std::function<void(Trial&)>& change, const Artefact* artefact) {
  Transaction transaction(impl_->database, impl_->while_running);
  Study next = study;
  next.ok = 0;
  ++next.revision;
  for_each_trial(study.id, [&](const Trial& before) {
    Trial trial = before;
    change(trial);
    next.ok += trial.status == Status::ok ? 1 : 0;
    if (trial != before) {
      impl_->rows.update_trial(study.id, trial);
    }
    if (next.best && next.best->trial == trial.number) {
      next.best->time_s = trial.time_s;
      next.best->ci_s = trial.ci_s;
      next.best->relative_error = trial.relative_error();
    }
  });
  impl_->rows.count_trials(study.id, 0, next.ok - study.ok);
  impl_->store_with_artefact(next, artefact);
  transaction.commit();
  study = std::move(next);
}

StudyId Library::create(const Study& study, const std::vector<SourceFile>& sources) {
  Transaction transaction(impl_->database);
  const StudyId id = impl_->rows.insert_study(study);
  impl_->rows.update_study(id, study);
  impl_->rows.insert_sources(id, sources);
  // Locked before anyone can see it, so that it never reads as interrupted.
  if (is_live(study.state) && !impl_->locks.take(id)) {
    throw WorkError(
        fmt::format("cannot lock study {} of {}; another process holds it, or the file system has no "
                    "locks",
                    id, path().string()));
  }
  try {
    transaction.commit();
  } catch (...) {
    release(id);
    throw;
  }
  return id;
}

void Library::claim(StudyId id) {
  Transaction transaction(impl_->database);
  if (!impl_->locks.take(study(id).id)) {
    throw InputError(fmt::format("study {} is still running; stop it first", id));
  }
  try {
    impl_->rows.set_state(id, State::running);
    impl_->rows.set_request(id, Request::run);
    impl_->rows.set_more(id, {});
    transaction.commit();
  } catch (...) {
    release(id);
    throw;
  }
}

void Library::release(StudyId id) noexcept {
  impl_->locks.release(id);
}

void Library::update(const Study& study, const Artefact* artefact) {
  impl_->store(study, nullptr, artefact);
}

void Library::append(const Study& study, const Trial& trial, const Artefact* artefact) {
  impl_->store(study, &trial, artefact);
}

void Library::set_request(StudyId id, Request request) {
  impl_->rows.set_request(id, request);
}

Request Library::request(StudyId id) {
  return impl_->rows.request(id);
}

void Library::set_narrowing(StudyId id, const Narrowing& narrowing) {
  impl_->rows.set_narrowing(id, tidied(study(id).knobs, narrowing));
}

void Library::enqueue(StudyId id, const Config& config) {
  const std::vector<Knob> knobs = study(id).knobs;
  if (!std::ranges::equal(config, knobs, [](std::uint32_t position, const Knob& knob) {
        return position < knob.values.size();
      })) {
    throw InputError(fmt::format("the config does not fit the knobs of study {}", id));
  }
  impl_->rows.enqueue(id, config);
}

void Library::dequeue(StudyId id, const Config& config) {
  impl_->rows.dequeue(id, config);
}

void Library::add_budget(StudyId id, const Budget& more) {
  if (more.trials.value_or(1) < 1 ||
      !(more.time_s.value_or(1) > 0 && std::isfinite(more.time_s.value_or(1)))) {
    throw InputError("the budget to add must be above 0");
  }
  Transaction transaction(impl_->database);
  const Study now = study(id);
  if (!is_live(now.state)) {
    throw InputError(fmt::format("study {} is not running; resume it with more budget", id));
  }
  if (!(more.trials && now.budget.trials) && !(more.time_s && now.budget.time_s)) {
    throw InputError(
        fmt::format("study {} has no limit on {} to raise", id, more.trials ? "trials" : "time"));
  }
  Budget sum = impl_->rows.steering(id).more;
  if (more.trials) {
    sum.trials = *more.trials + std::min(sum.trials.value_or(0), INT64_MAX - *more.trials);
  }
  if (more.time_s) {
    sum.time_s = *more.time_s + sum.time_s.value_or(0);
  }
  impl_->rows.set_more(id, sum);
  transaction.commit();
}

Steering Library::steering(StudyId id) {
  return impl_->rows.steering(id);
}

Budget Library::take_budget(StudyId id) {
  Transaction transaction(impl_->database);
  const Budget more = impl_->rows.steering(id).more;
  impl_->rows.set_more(id, {});
  transaction.commit();
  return more;
}

} // namespace ridgeline::store
