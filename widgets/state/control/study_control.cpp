#include "widgets/state/control/study_control.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tuner/study/resumption.h"
#include "widgets/state/control/study_queue.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/workspace.h"

#include <algorithm>

namespace ridgeline::widgets {

StudyControl::StudyControl(Workspace& workspace)
    : workspace_(workspace),
      queue_(std::make_unique<StudyQueue>(StudyQueue::Listeners{
          .started = [this](auto ticket, const auto& study) { hear_started(ticket, study); },
          .ended = [this](auto ticket, const auto& end) { hear_ended(ticket, end.error); }})) {}

StudyControl::~StudyControl() = default;

void StudyControl::reset() {
  request_ = store::Request::run;
  awaited_.reset();
  narrowings_.clear();
  narrowing_.cancel();
}

// The study may have ended before it came to a config that was asked for.
void StudyControl::measure_if_missed() {
  const Selection& selection = workspace_.selection();
  if (awaited_ && awaited_in_queue_ && !is_active(selection.study()) && !selection.loading()) {
    awaited_in_queue_ = false;
    if (selection.study().state == store::State::done) {
      add_sequel({}, to_string(selection.study().knobs, *awaited_));
    }
  }
}

void StudyControl::hear(store::Request request, const std::vector<Trial>& trials) {
  request_ = request;
  if (const auto found = std::ranges::find(trials, awaited_, &Trial::config); found != trials.end()) {
    awaited_.reset();
    workspace_.selection().pick(found->number);
  }
}

store::StudyId StudyControl::start(const study::StudyPlan& plan) {
  return list_queued(queue_->add(workspace_.library_path(), plan),
                     {.task = plan.task.text,
                      .title = plan.task.title,
                      .flops = plan.task.flops(),
                      .device = plan.device,
                      .strategy = plan.strategy,
                      .objective = plan.objective,
                      .recorded = plan.task.recording() != nullptr,
                      .budget = plan.budget});
}

store::StudyId StudyControl::start_network(const network::NetworkPlan& plan) {
  return list_queued(queue_->add(workspace_.library_path(), plan), {.task = plan.model.text(),
                                                                    .title = plan.model.path.stem().string(),
                                                                    .device = plan.each.device,
                                                                    .generator = network::generator,
                                                                    .strategy = plan.each.strategy,
                                                                    .budget = plan.each.budget});
}

store::StudyId StudyControl::list_queued(std::int64_t ticket, store::Study study) {
  study.id = -ticket;
  tickets_[ticket] = {.study = study.id};
  workspace_.list(study);
  Q_EMIT workspace_.studies_changed();
  return -ticket;
}

void StudyControl::hear_started(std::int64_t ticket, const store::Study& study) {
  if (!tickets_.contains(ticket)) {
    return;
  }
  const store::StudyId queued = std::exchange(tickets_[ticket].study, study.id);
  tickets_[ticket].started = true;
  workspace_.unlist(-ticket);
  workspace_.list(study);
  if (queued != study.id && workspace_.selection().study().id == queued) {
    workspace_.select_study(study.id);
  }
  if (queued > 0 && queued != study.id) {
    Q_EMIT workspace_.remark(QString::fromStdString(study::successor_note(queued, study.id)));
  }
  Q_EMIT workspace_.studies_changed();
}

void StudyControl::hear_ended(std::int64_t ticket, const std::string& error) {
  const auto ended = tickets_.extract(ticket);
  workspace_.refresh();
  if (!ended) {
    return;
  }
  const bool on_show = ended.mapped().study == workspace_.selection().study().id;
  if (store::Study* refused = workspace_.find(-ticket)) {
    refused->state = store::State::failed;
    refused->message = error;
    if (on_show) {
      workspace_.selection().extend(*refused, {});
    }
  } else if (!error.empty()) {
    Q_EMIT workspace_.problem(QString::fromStdString(error));
  }
  Q_EMIT workspace_.studies_changed();
  Q_EMIT workspace_.study_changed();
}

void StudyControl::send(store::Request request) {
  request_ = request;
  workspace_.change([id = workspace_.selection().study().id, request](store::Library& library) {
    library.set_request(id, request);
  });
  Q_EMIT workspace_.study_changed();
}

void StudyControl::pause() {
  if (is_active(workspace_.selection().study())) {
    send(store::Request::pause);
  }
}

void StudyControl::resume() {
  if (is_active(workspace_.selection().study())) {
    send(store::Request::run);
  } else {
    add_sequel({}, std::nullopt);
  }
}

void StudyControl::stop() {
  const store::StudyId id = workspace_.selection().study().id;
  std::erase_if(tickets_, [&](const auto& entry) {
    const bool waits = entry.second.study == id && !entry.second.started;
    if (waits) {
      queue_->cancel(entry.first);
    }
    return waits;
  });
  if (is_active(workspace_.selection().study())) {
    send(store::Request::stop);
  } else if (is_stored(workspace_.selection().study())) {
    Q_EMIT workspace_.study_changed();
  } else {
    workspace_.unlist(id);
    workspace_.select_study(workspace_.studies().empty() ? 0 : workspace_.studies().back().id);
    Q_EMIT workspace_.studies_changed();
  }
}

void StudyControl::add_budget(const store::Budget& more) {
  const store::Study& study = workspace_.selection().study();
  if (takes_budget_at_once(study) && request_ != store::Request::stop) {
    workspace_.change([id = study.id, more](store::Library& library) { library.add_budget(id, more); });
  } else {
    add_sequel(more, std::nullopt);
  }
}

void StudyControl::measure(const Config& config) {
  const store::Study& study = workspace_.selection().study();
  awaited_ = config;
  awaited_in_queue_ = is_active(study) && request_ != store::Request::stop;
  if (awaited_in_queue_) {
    workspace_.change([id = study.id, config](store::Library& library) { library.enqueue(id, config); });
  } else {
    add_sequel({}, to_string(study.knobs, config));
  }
}

void StudyControl::narrow(const Narrowing& narrowing) {
  narrowing_.run(
      [study = workspace_.selection().study(), narrowing] {
        Narrowing tidy = tidied(study.knobs, narrowing);
        if (!tidy.empty() && !study::problem_of(study).space.narrowed(tidy).is_inhabited()) {
          throw InputError("no valid config was found with " + join(terms_of(study.knobs, tidy), " ") +
                           ", so the search goes on as it was");
        }
        return tidy;
      },
      [this](const Narrowing& tidy) {
        if (tidy != workspace_.selection().study().narrowing) {
          narrowings_.push_back(workspace_.selection().study().narrowing);
          send_narrowing(tidy);
        }
      },
      workspace_.report());
}

void StudyControl::undo_narrowing() {
  if (!narrowings_.empty()) {
    narrowing_.cancel();
    send_narrowing(narrowings_.back());
    narrowings_.pop_back();
  }
}

void StudyControl::send_narrowing(const Narrowing& narrowing) {
  workspace_.change([id = workspace_.selection().study().id, narrowing](store::Library& library) {
    library.set_narrowing(id, narrowing);
  });
}

void StudyControl::add_sequel(const store::Budget& more, const std::optional<std::string>& config) {
  const store::Study& study = workspace_.selection().study();
  if (is_stored(study)) {
    const auto ticket = queue_->add(workspace_.library_path(), StudyQueue::Sequel{study.id, more, config});
    tickets_[ticket] = {.study = study.id};
    Q_EMIT workspace_.study_changed();
  }
}

int StudyControl::sequels() const {
  return static_cast<int>(std::ranges::count_if(tickets_, [this](const auto& entry) {
    return entry.second.study > 0 && entry.second.study == workspace_.selection().study().id &&
           !entry.second.started;
  }));
}

} // namespace ridgeline::widgets
