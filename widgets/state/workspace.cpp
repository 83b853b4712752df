#include "widgets/state/workspace.h"

#include "core/base/error.h"
#include "widgets/state/follower.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/study_queue.h"

#include <algorithm>

namespace ridgeline::widgets {

Workspace::Workspace(const std::filesystem::path& library)
    : queue_(std::make_unique<StudyQueue>(StudyQueue::Listeners{
          .started = [this](auto ticket, const auto& study) { hear_started(ticket, study); },
          .ended = [this](auto ticket,
                          const auto& end) { hear_ended(ticket, end.error, end.last_trial); }})) {
  follow(library);
}

Workspace::~Workspace() = default;

void Workspace::follow(const std::filesystem::path& path) {
  path_ = path;
  follower_ = std::make_unique<Follower>(path, [this](News news) { hear(std::move(news)); });
}

void Workspace::open_library(const std::filesystem::path& path) {
  opening_.run(
      [path] {
        // A Library would make a new one of a missing or empty file.
        if (std::error_code error; !is_regular_file(path, error) || file_size(path, error) == 0) {
          throw InputError("cannot open " + path.string() + ": it is missing, empty or not a file");
        }
        const store::Library checked(path);
        return absolute(path);
      },
      [this](const std::filesystem::path& opened) {
        if (busy()) {
          Q_EMIT problem("Stop the studies that this window runs before you open another library.");
          return;
        }
        follow(opened);
        studies_.clear();
        listed_ = false;
        overlaid_.clear();
        overlays_.clear();
        select_study(0);
        Q_EMIT overlays_changed();
        Q_EMIT studies_changed();
        Q_EMIT library_opened();
      },
      [this](const std::string& message) { Q_EMIT problem(QString::fromStdString(message)); });
}

store::Study* Workspace::find(store::StudyId id) {
  const auto found = std::ranges::find(studies_, id, &store::Study::id);
  return found == studies_.end() ? nullptr : &*found;
}

void Workspace::unlist(store::StudyId id) {
  std::erase_if(studies_, [id](const store::Study& study) { return study.id == id; });
}

void Workspace::select_study(store::StudyId id) {
  if (id == selection_.study().id) {
    return;
  }
  const store::Study* study = find(id);
  follower_->watch(study != nullptr && is_stored(*study) ? id : 0);
  request_ = store::Request::run;
  selection_.replace(study != nullptr ? *study : store::Study{});
  Q_EMIT study_changed();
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
  }
  if (news.overlays) {
    overlays_ = std::move(*news.overlays);
    Q_EMIT overlays_changed();
  }
  if (news.study) {
    if (store::Study* listed = find(news.study->id)) {
      *listed = *news.study;
    }
    request_ = news.request;
    selection_.extend(*news.study, std::move(news.trials));
    Q_EMIT study_changed();
  }
  Q_EMIT studies_changed();
}

store::StudyId Workspace::start(const study::Plan& plan) {
  const StudyQueue::Ticket ticket = queue_->add(path_, plan);
  tickets_[ticket] = {.study = -ticket};
  studies_.push_back({.id = -ticket,
                      .task = plan.task.text,
                      .title = plan.task.title,
                      .flops = plan.task.program.flops(),
                      .device = plan.device,
                      .strategy = plan.strategy,
                      .budget = plan.budget});
  Q_EMIT studies_changed();
  return -ticket;
}

void Workspace::hear_started(std::int64_t ticket, const store::Study& study) {
  if (!tickets_.contains(ticket)) {
    return;
  }
  tickets_[ticket].study = study.id;
  tickets_[ticket].started = true;
  unlist(-ticket);
  if (find(study.id) == nullptr) {
    studies_.insert(std::ranges::find_if_not(studies_, is_stored), study);
  }
  if (selection_.study().id == -ticket) {
    select_study(study.id);
  }
  follower_->refresh();
  Q_EMIT studies_changed();
}

void Workspace::hear_ended(std::int64_t ticket, const std::string& error, std::int64_t last_trial) {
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
  } else if (on_show && ended.mapped().picks_trial && last_trial != 0) {
    selection_.pick(last_trial);
  }
  Q_EMIT studies_changed();
  Q_EMIT study_changed();
}

void Workspace::send(store::Request request) {
  request_ = request;
  follower_->send(selection_.study().id, request);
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
  add_sequel(more, std::nullopt);
}

void Workspace::measure(const Config& config) {
  add_sequel({}, to_string(selection_.study().knobs, config));
}

void Workspace::add_sequel(const store::Budget& more, const std::optional<std::string>& config) {
  const store::Study& study = selection_.study();
  if (is_stored(study)) {
    const auto ticket = queue_->add(path_, StudyQueue::Sequel{study.id, more, config});
    tickets_[ticket] = {.study = study.id, .picks_trial = config.has_value()};
    Q_EMIT study_changed();
  }
}

int Workspace::sequels() const {
  return static_cast<int>(std::ranges::count_if(tickets_, [this](const auto& entry) {
    return entry.second.study > 0 && entry.second.study == selection_.study().id && !entry.second.started;
  }));
}

} // namespace ridgeline::widgets
