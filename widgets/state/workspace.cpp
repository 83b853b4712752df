#include "widgets/state/workspace.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/results/import.h"
#include "core/tuner/study/resumption.h"
#include "core/tuner/study/study.h"
#include "widgets/state/device_list.h"
#include "widgets/state/file_kind.h"
#include "widgets/state/fleet_watch.h"
#include "widgets/state/follower.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/study_queue.h"

#include <QTimer>

#include <algorithm>

namespace ridgeline::widgets {

// Files that come during an import wait for it, since a newer job would drop its result.
constexpr int busy_poll_ms = 50;

Workspace::Workspace(const std::filesystem::path& library)
    : devices_(std::make_unique<DeviceList>()),
      queue_(std::make_unique<StudyQueue>(StudyQueue::Listeners{
          .started = [this](auto ticket, const auto& study) { hear_started(ticket, study); },
          .ended = [this](auto ticket, const auto& end) { hear_ended(ticket, end.error); }})) {
  connect(&devices_->fleet(), &FleetWatch::warned, this, &Workspace::problem);
  connect(&selection_, &Selection::replaced, this, [this] {
    has_asked_for_ceilings_ = false;
    std::exchange(ceilings_stop_, {}).request_stop();
    ceilings_job_.cancel();
  });
  follow(library);
}

Workspace::~Workspace() {
  ceilings_stop_.request_stop();
}

void Workspace::follow(const std::filesystem::path& path) {
  path_ = path;
  reader_.reset();
  follower_ = std::make_unique<Follower>(path, [this](News news) { hear(std::move(news)); });
}

Job::Failed Workspace::report() {
  return [this](const std::string& message) { Q_EMIT problem(QString::fromStdString(message)); };
}

void Workspace::open_files(const std::vector<std::filesystem::path>& paths) {
  if (opening_.busy()) {
    QTimer::singleShot(busy_poll_ms, this, [this, paths] { open_files(paths); });
    return;
  }
  opening_.run([paths] { return library_among(paths); },
               [this, paths](const std::optional<std::filesystem::path>& library) {
                 library ? switch_library(*library) : import_files(paths);
               },
               report());
}

void Workspace::switch_library(const std::filesystem::path& path) {
  if (busy()) {
    Q_EMIT problem("Stop the studies that this window runs before you open another library.");
    return;
  }
  follow(path);
  studies_.clear();
  listed_ = false;
  opened_layer_ = {};
  overlaid_.clear();
  overlays_.clear();
  select_study(0);
  Q_EMIT overlays_changed();
  Q_EMIT studies_changed();
  Q_EMIT library_opened();
}

void Workspace::import_files(const std::vector<std::filesystem::path>& paths) {
  if (opening_.busy()) {
    QTimer::singleShot(busy_poll_ms, this, [this, paths] { import_files(paths); });
    return;
  }
  // One at a time, so that each shows as it comes and a bad one costs only itself.
  const auto go_on = [this, rest = std::vector(paths.begin() + 1, paths.end())] {
    if (!rest.empty()) {
      import_files(rest);
    }
  };
  const std::string name = paths.front().filename().string();
  Q_EMIT remark(QString::fromStdString("Reading " + name + "…"));
  opening_.run(
      [library = path_, file = paths.front()] {
        store::Library into(library);
        results::Imported imported = results::import_files(into, {file}).front();
        const store::Study first =
            imported.studies.empty() ? store::Study() : into.study(imported.studies.front());
        return std::pair(std::move(imported), first);
      },
      [this, go_on](const auto& done) {
        show_import(done.first, done.second);
        go_on();
      },
      [this, go_on](const std::string& message) {
        report()(message);
        go_on();
      });
}

void Workspace::show_import(const results::Imported& imported, const store::Study& first) {
  const std::string name = imported.file.filename().string();
  Q_EMIT remark(QString::fromStdString(
      name + ": " + count_of(imported.records, "record") +
      (imported.duplicates == 0 ? "" : ", " + format_count(imported.duplicates) + " known already") +
      (imported.skipped == 0
           ? ""
           : "; left out " + count_of(imported.skipped, "damaged, repeated or invalid record")) +
      (imported.warnings.empty() ? "" : ". " + join(imported.warnings, ". "))));
  if (imported.studies.size() == 1) {
    list(first);
    Q_EMIT study_wanted(first.id);
    Q_EMIT recording_opened(QString::fromStdString(imported.file.string()));
    return;
  }
  follower_->refresh();
  Q_EMIT view_wanted("library");
  // Only a log's studies are sure to have one origin.
  Q_EMIT results_wanted(
      QString::fromStdString(first.origin == imported.file && imported.duplicates == 0 ? name : ""));
}

void Workspace::change(std::function<void(store::Library&)> command) {
  follower_->send(std::move(command));
}

bool Workspace::remove(const std::vector<store::StudyId>& ids) {
  const auto is_among = [&ids](store::StudyId id) { return std::ranges::count(ids, id) > 0; };
  if (std::ranges::any_of(
          studies_, [&](const store::Study& study) { return is_among(study.id) && is_active(study); })) {
    Q_EMIT problem("One of its studies is still running; stop it first.");
    return false;
  }
  forget(is_among);
  change([ids](store::Library& library) { library.remove(ids); });
  return true;
}

void Workspace::forget(const std::function<bool(store::StudyId)>& is_gone) {
  if (is_gone(selection_.study().id)) {
    select_study(0);
  }
  if (std::erase_if(overlaid_, is_gone) > 0) {
    set_overlaid(overlaid_);
  }
  std::erase_if(studies_, [&](const store::Study& study) { return is_gone(study.id); });
}

void Workspace::draft(const std::string& task) {
  try {
    const Task parsed = parse_task_text(task);
    Q_EMIT view_wanted("new");
    Q_EMIT draft_wanted(parsed);
  } catch (const InputError& error) {
    Q_EMIT problem(error.what());
  }
}

void Workspace::list(const store::Study& study) {
  if (find(study.id) == nullptr) {
    studies_.insert(std::ranges::find_if_not(studies_, is_stored), study);
  }
  follower_->refresh();
}

store::Study* Workspace::find(store::StudyId id) {
  const auto found = std::ranges::find(studies_, id, &store::Study::id);
  return found == studies_.end() ? nullptr : &*found;
}

store::Study Workspace::whole(store::StudyId id) {
  const store::Study* listed = find(id);
  if (listed == nullptr || !is_stored(*listed)) {
    return listed != nullptr ? *listed : store::Study{};
  }
  try {
    reader_ =
        reader_ && !reader_->is_outdated() ? std::move(reader_) : std::make_unique<store::Library>(path_);
    return reader_->study(id);
  } catch (const std::runtime_error&) {
    return {}; // It has just been deleted, or the follower will say what is wrong.
  }
}

void Workspace::unlist(store::StudyId id) {
  std::erase_if(studies_, [id](const store::Study& study) { return study.id == id; });
}

void Workspace::select_study(store::StudyId id) {
  if (id == selection_.study().id) {
    return;
  }
  const store::Study study = whole(id);
  follower_->watch(find(id) != nullptr && id > 0 ? id : 0);
  request_ = store::Request::run;
  awaited_.reset();
  narrowings_.clear();
  narrowing_.cancel();
  selection_.replace(study);
  Q_EMIT study_changed();
}

void Workspace::open_layer(store::StudyId id) {
  opened_layer_ = {id, selection_.study().id};
  Q_EMIT study_wanted(id);
}

const store::Study* Workspace::home_network() const {
  const store::Study& study = selection_.study();
  const store::StudyId id = opened_layer_.first == study.id ? opened_layer_.second : study.parent.value_or(0);
  const auto found = std::ranges::find(studies_, id, &store::Study::id);
  return found != studies_.end() && found->is_network() ? &*found : nullptr;
}

void Workspace::set_overlaid(std::vector<store::StudyId> ids) {
  overlaid_ = std::move(ids);
  follower_->overlay(overlaid_);
}

void Workspace::hear(News news) {
  turn_ = news.turn;
  if (!news.error.empty()) {
    Q_EMIT problem(QString::fromStdString(news.error));
  }
  if (news.studies) {
    std::erase_if(studies_, is_stored);
    studies_.insert(studies_.begin(), std::move_iterator(news.studies->begin()),
                    std::move_iterator(news.studies->end()));
    listed_ = true;
    // Another process has deleted a study that was being read.
    if (news.failed) {
      forget([this](store::StudyId id) { return id > 0 && find(id) == nullptr; });
    }
  }
  if (news.overlays) {
    overlays_ = std::move(*news.overlays);
    Q_EMIT overlays_changed();
  }
  if (news.study && news.study->id == selection_.study().id) {
    if (store::Study* listed = find(news.study->id)) {
      *listed = *news.study;
    }
    request_ = news.request;
    watch_for_awaited(news.trials);
    news.is_revised ? selection_.revise(*news.study, std::move(news.trials))
                    : selection_.extend(*news.study, std::move(news.trials));
    read_ceilings();
    // The study ended before it came to the config.
    if (awaited_ && awaited_in_queue_ && !is_active(selection_.study()) && !selection_.loading()) {
      awaited_in_queue_ = false;
      if (selection_.study().state == store::State::done) {
        add_sequel({}, to_string(selection_.study().knobs, *awaited_));
      }
    }
    Q_EMIT study_changed();
  }
  Q_EMIT studies_changed();
}

void Workspace::watch_for_awaited(const std::vector<Trial>& trials) {
  if (const auto found = std::ranges::find(trials, awaited_, &Trial::config); found != trials.end()) {
    awaited_.reset();
    selection_.pick(found->number);
  }
}

store::StudyId Workspace::start(const study::StudyPlan& plan) {
  return list_queued(queue_->add(path_, plan), {.task = plan.task.text,
                                                .title = plan.task.title,
                                                .flops = plan.recording ? 0 : plan.task.program.flops(),
                                                .device = plan.device,
                                                .strategy = plan.strategy,
                                                .objective = plan.objective,
                                                .recorded = plan.recording != nullptr,
                                                .budget = plan.budget});
}

store::StudyId Workspace::start_network(const network::NetworkPlan& plan) {
  return list_queued(queue_->add(path_, plan), {.task = plan.model.text(),
                                                .title = plan.model.path.stem().string(),
                                                .device = plan.each.device,
                                                .generator = network::generator,
                                                .strategy = plan.each.strategy,
                                                .budget = plan.each.budget});
}

store::StudyId Workspace::list_queued(std::int64_t ticket, store::Study study) {
  study.id = -ticket;
  tickets_[ticket] = {.study = study.id};
  studies_.push_back(std::move(study));
  Q_EMIT studies_changed();
  return -ticket;
}

void Workspace::hear_started(std::int64_t ticket, const store::Study& study) {
  if (!tickets_.contains(ticket)) {
    return;
  }
  const store::StudyId queued = std::exchange(tickets_[ticket].study, study.id);
  tickets_[ticket].started = true;
  unlist(-ticket);
  list(study);
  if (queued != study.id && selection_.study().id == queued) {
    select_study(study.id);
  }
  if (queued > 0 && queued != study.id) {
    Q_EMIT remark(QString::fromStdString(study::successor_note(queued, study.id)));
  }
  Q_EMIT studies_changed();
}

void Workspace::hear_ended(std::int64_t ticket, const std::string& error) {
  const auto ended = tickets_.extract(ticket);
  follower_->refresh();
  if (!ended) {
    return;
  }
  const bool on_show = ended.mapped().study == selection_.study().id;
  if (store::Study* refused = find(-ticket)) {
    refused->state = store::State::failed;
    refused->message = error;
    if (on_show) {
      selection_.extend(*refused, {});
    }
  } else if (!error.empty()) {
    Q_EMIT problem(QString::fromStdString(error));
  }
  Q_EMIT studies_changed();
  Q_EMIT study_changed();
}

void Workspace::read_ceilings() {
  const store::Study& study = selection_.study();
  if (analysis::may_be_memory_bound(study) && !std::exchange(has_asked_for_ceilings_, true)) {
    ceilings_job_.run(
        [study, stop = ceilings_stop_.get_token()] { return analysis::ceilings_for(study, false, stop); },
        [this](const analysis::Ceilings& ceilings) {
          selection_.set_ceilings(ceilings);
          Q_EMIT study_changed();
        },
        report());
  }
}

void Workspace::send(store::Request request) {
  request_ = request;
  follower_->send(
      [id = selection_.study().id, request](store::Library& library) { library.set_request(id, request); });
  Q_EMIT study_changed();
}

void Workspace::pause() {
  if (is_active(selection_.study())) {
    send(store::Request::pause);
  }
}

void Workspace::resume() {
  if (is_active(selection_.study())) {
    send(store::Request::run);
  } else {
    add_sequel({}, std::nullopt);
  }
}

void Workspace::stop() {
  const store::StudyId id = selection_.study().id;
  std::erase_if(tickets_, [&](const auto& entry) {
    const bool waits = entry.second.study == id && !entry.second.started;
    if (waits) {
      queue_->cancel(entry.first);
    }
    return waits;
  });
  if (is_active(selection_.study())) {
    send(store::Request::stop);
  } else if (is_stored(selection_.study())) {
    Q_EMIT study_changed();
  } else {
    unlist(id);
    select_study(studies_.empty() ? 0 : studies_.back().id);
    Q_EMIT studies_changed();
  }
}

void Workspace::add_budget(const store::Budget& more) {
  const store::Study& study = selection_.study();
  if (takes_budget_at_once(study) && request_ != store::Request::stop) {
    follower_->send([id = study.id, more](store::Library& library) { library.add_budget(id, more); });
  } else {
    add_sequel(more, std::nullopt);
  }
}

void Workspace::measure(const Config& config) {
  const store::Study& study = selection_.study();
  awaited_ = config;
  awaited_in_queue_ = is_active(study) && request_ != store::Request::stop;
  if (awaited_in_queue_) {
    follower_->send([id = study.id, config](store::Library& library) { library.enqueue(id, config); });
  } else {
    add_sequel({}, to_string(study.knobs, config));
  }
}

void Workspace::narrow(const Narrowing& narrowing) {
  narrowing_.run(
      [study = selection_.study(), narrowing] {
        Narrowing tidy = tidied(study.knobs, narrowing);
        if (!tidy.empty() && !study::problem_of(study).space.narrowed(tidy).is_inhabited()) {
          throw InputError("no valid config was found with " + join(terms_of(study.knobs, tidy), " ") +
                           ", so the search goes on as it was");
        }
        return tidy;
      },
      [this](const Narrowing& tidy) {
        if (tidy != selection_.study().narrowing) {
          narrowings_.push_back(selection_.study().narrowing);
          send_narrowing(tidy);
        }
      },
      report());
}

void Workspace::undo_narrowing() {
  if (!narrowings_.empty()) {
    narrowing_.cancel();
    send_narrowing(narrowings_.back());
    narrowings_.pop_back();
  }
}

void Workspace::send_narrowing(const Narrowing& narrowing) {
  follower_->send([id = selection_.study().id, narrowing](store::Library& library) {
    library.set_narrowing(id, narrowing);
  });
}

void Workspace::add_sequel(const store::Budget& more, const std::optional<std::string>& config) {
  const store::Study& study = selection_.study();
  if (is_stored(study)) {
    const auto ticket = queue_->add(path_, StudyQueue::Sequel{study.id, more, config});
    tickets_[ticket] = {.study = study.id};
    Q_EMIT study_changed();
  }
}

int Workspace::sequels() const {
  return static_cast<int>(std::ranges::count_if(tickets_, [this](const auto& entry) {
    return entry.second.study > 0 && entry.second.study == selection_.study().id && !entry.second.started;
  }));
}

} // namespace ridgeline::widgets
