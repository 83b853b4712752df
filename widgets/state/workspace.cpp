#include "widgets/state/workspace.h"

#include "core/base/error.h"
#include "core/tuner/study/study.h"
#include "widgets/state/device_list.h"
#include "widgets/state/fleet_watch.h"
#include "widgets/state/follower.h"
#include "widgets/state/study_facts.h"

#include <algorithm>

namespace ridgeline::widgets {

Workspace::Workspace(const std::filesystem::path& library) : devices_(std::make_unique<DeviceList>()) {
  connect(&devices_->fleet(), &FleetWatch::warned, this, &Workspace::problem);
  connect(&selection_, &Selection::replaced, this, [this] { ceilings_.reset(); });
  follow(library);
}

Workspace::~Workspace() = default;

void Workspace::refresh() {
  follower_->refresh();
}

void Workspace::follow(const std::filesystem::path& path) {
  path_ = path;
  reader_.reset();
  follower_ = std::make_unique<Follower>(path, [this](News news) { hear(std::move(news)); });
}

Job::Failed Workspace::report() {
  return [this](const std::string& message) { Q_EMIT problem(QString::fromStdString(message)); };
}

void Workspace::switch_library(const std::filesystem::path& path) {
  if (control_.busy()) {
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
    studies_.insert(is_stored(study) ? std::ranges::find_if_not(studies_, is_stored) : studies_.end(), study);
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
  control_.reset();
  selection_.replace(study);
  Q_EMIT study_changed();
}

void Workspace::open_layer(store::StudyId id) {
  opened_layer_ = {id, selection_.study().id};
  Q_EMIT study_wanted(id);
}

const store::Study* Workspace::home_study() const {
  const store::Study& study = selection_.study();
  const store::StudyId id = opened_layer_.first == study.id ? opened_layer_.second : study.parent.value_or(0);
  const auto found = std::ranges::find(studies_, id, &store::Study::id);
  return found != studies_.end() && found->has_parts() ? &*found : nullptr;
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
    control_.hear(news.request, news.trials);
    news.is_revised ? selection_.revise(*news.study, std::move(news.trials))
                    : selection_.extend(*news.study, std::move(news.trials));
    ceilings_.read_if_needed();
    control_.measure_if_missed();
    Q_EMIT study_changed();
  }
  Q_EMIT studies_changed();
}

} // namespace ridgeline::widgets
