#include "widgets/kernel/kernel_state.h"

#include "core/base/error.h"
#include "core/explain/listing/diff.h"
#include "core/library/store/library.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/workspace.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::widgets {
namespace {

// So that a long study's points come a few at a time, and another study need not wait for them all.
constexpr std::size_t estimates_at_once = 2000;

} // namespace

KernelState::KernelState(Workspace& workspace) : workspace_(workspace), selection_(workspace.selection()) {
  connect(&selection_, &Selection::replaced, this, &KernelState::reset);
  connect(&selection_, &Selection::extended, this, &KernelState::follow);
  connect(&selection_, &Selection::pick_changed, this, &KernelState::follow);
}

KernelState::~KernelState() {
  stop_.request_stop();
}

void KernelState::set_active(bool active) {
  active_ = active;
  // A user's file may have been edited meanwhile.
  active&& has_source(selection_.study()) ? reset() : follow();
}

bool KernelState::busy() const {
  return reading_.busy() || measuring_.busy() || explaining_.busy() || estimating_.busy() ||
         comparing_.busy();
}

void KernelState::reset() {
  std::exchange(stop_, {}).request_stop();
  for (Job* job : {&reading_, &measuring_, &explaining_, &estimating_, &comparing_}) {
    job->cancel();
  }
  static_analysis_.reset();
  trouble_.clear();
  ceilings_ = {};
  asked_for_ceilings_ = false;
  explanation_.reset();
  explained_ = {};
  traffic_.clear();
  compared_ = {};
  diff_ = {};
  follow();
}

Job::Failed KernelState::give_up() {
  return [this](const std::string& message) {
    trouble_ = message;
    explanation_.reset();
    Q_EMIT changed();
  };
}

void KernelState::follow() {
  if (!active_) {
    return;
  }
  if (static_analysis_ && trouble_.empty()) {
    if (!asked_for_ceilings_ && selection_.study().best) {
      measure_ceilings(false);
    }
    explain_picked();
    estimate_more_traffic();
    find_diff();
  } else if (selection_.study().id != 0 && trouble_.empty() && !reading_.busy()) {
    reading_.run(
        [path = workspace_.library_path(), study = selection_.study()] {
          store::Library library(path);
          return analysis::StaticAnalysis(library, study);
        },
        [this](const analysis::StaticAnalysis& static_analysis) {
          static_analysis_ = static_analysis;
          follow();
        },
        give_up());
  }
  Q_EMIT changed();
}

void KernelState::measure_again() {
  measure_ceilings(true);
  Q_EMIT changed();
}

void KernelState::measure_ceilings(bool afresh) {
  asked_for_ceilings_ = true;
  measuring_.run([study = selection_.study(), afresh,
                  stop = stop_.get_token()] { return analysis::ceilings_for(study, afresh, stop); },
                 [this](const analysis::Ceilings& ceilings) {
                   ceilings_ = ceilings;
                   follow();
                 },
                 give_up());
}

// Explaining anew after every trial of a running study would disturb its measurements, so that waits for its
// end, unless it has measured the very config that the sentence proposes.
std::size_t KernelState::trials_to_heed() const {
  const std::deque<Trial>& trials = selection_.trials();
  const std::size_t heeded = std::min(std::get<std::size_t>(explained_), trials.size());
  const auto is_proposed = [&](const Trial& trial) { return trial.config == explanation_->advice.config; };
  const bool can_wait =
      selection_.study().state == store::State::running && explanation_ &&
      std::none_of(trials.begin() + static_cast<std::ptrdiff_t>(heeded), trials.end(), is_proposed);
  return can_wait ? heeded : trials.size();
}

void KernelState::explain_picked() {
  const Trial* trial = selection_.picked();
  const store::Study& study = selection_.study();
  if (trial == nullptr || explaining_.busy()) {
    return;
  }
  const std::tuple wanted(trial->number, study.best ? study.best->time_s : 0.0, ceilings_.measured_unix_s,
                          trials_to_heed());
  if (std::exchange(explained_, wanted) == wanted) {
    return;
  }
  const auto known = explanation_ && explanation_->trial.number == trial->number ? explanation_ : nullptr;
  explaining_.run(
      [path = workspace_.library_path(), study, static_analysis = *static_analysis_, trial = *trial, known,
       ceilings = ceilings_, trials = selection_.snapshot()] {
        store::Library library(path);
        analysis::KernelCode code =
            known ? known->code : analysis::read_kernel(library, study, static_analysis, trial);
        return std::make_shared<const analysis::Explanation>(
            analysis::explain(study, static_analysis, trial, std::move(code), ceilings, *trials));
      },
      [this](const auto& explanation) {
        explanation_ = explanation;
        follow();
      },
      give_up());
}

void KernelState::estimate_more_traffic() {
  const std::deque<Trial>& trials = selection_.trials();
  if (estimating_.busy() || traffic_.size() == trials.size() || !has_gflops(selection_.study())) {
    return;
  }
  std::vector<Trial> next;
  for (std::size_t i = traffic_.size(); i < trials.size() && next.size() < estimates_at_once; ++i) {
    next.push_back({.config = trials[i].config, .status = trials[i].status, .metrics = trials[i].metrics});
  }
  estimating_.run(
      [static_analysis = *static_analysis_, next = std::move(next), turn = workspace_.turn()] {
        std::vector<analysis::Traffic> found;
        for (const Trial& trial : next) {
          found.push_back(trial.status == Status::ok ? static_analysis.traffic(trial) : analysis::Traffic());
        }
        return found;
      },
      [this](const std::vector<analysis::Traffic>& found) {
        traffic_.insert(traffic_.end(), found.begin(), found.end());
        follow();
      },
      give_up());
}

void KernelState::compare(std::int64_t against, const std::string& kind) {
  against_ = {against, kind};
  find_diff();
}

void KernelState::find_diff() {
  const auto& [against, kind] = against_;
  const Trial* other = explanation_ ? selection_.trial(against) : nullptr;
  const std::tuple wanted(other != nullptr ? explanation_->trial.number : 0, against, kind);
  if (std::exchange(compared_, wanted) == wanted) {
    return;
  }
  comparing_.cancel();
  diff_ = {};
  if (other == nullptr) {
    return;
  }
  const auto finish = [this](Diff diff) {
    diff_ = std::move(diff);
    Q_EMIT changed();
  };
  comparing_.run(
      [path = workspace_.library_path(), study = selection_.study(), static_analysis = *static_analysis_,
       trial = *other, ours = explanation_, wanted_kind = kind] {
        store::Library library(path);
        const analysis::KernelCode theirs = analysis::read_kernel(library, study, static_analysis, trial);
        const std::string* before = theirs.find(wanted_kind);
        const std::string* after = ours->code.find(wanted_kind);
        if (before == nullptr || after == nullptr) {
          throw WorkError(fmt::format("trial {} has no such code to compare{}", trial.number,
                                      theirs.gaps.empty() ? "" : ": " + theirs.gaps.back()));
        }
        return Diff{analysis::diff_listings(*before, *after)};
      },
      finish, [finish](const std::string& message) { finish({.trouble = message}); });
}

} // namespace ridgeline::widgets
