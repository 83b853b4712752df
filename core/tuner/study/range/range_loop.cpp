#include "core/tuner/study/range/range_loop.h"

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tuner/study/loop/tuning_loop.h"
#include "core/tuner/study/range/sample_sizes.h"
#include "core/tuner/study/range/survey.h"
#include "core/tuner/study/resumption.h"
#include "core/tuner/study/shared_budget.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>

namespace ridgeline::study {
namespace {

// The survey gets this share of a short run, and the other of a long one.
constexpr double survey_share = 0.5;
constexpr double long_survey_share = 0.2;
constexpr double ample_survey_s = 30;
constexpr double min_survey_s = 1;
// Each tuned size should have this much.
constexpr double min_size_s = 2.5;
constexpr std::int64_t min_size_trials = 8;
constexpr std::size_t max_tuned_sizes = 9;
// A resumed study also tunes the size that lost the most, if it lost this much.
constexpr double min_loss_to_tune = 0.05;
constexpr double range_save_interval_s = 0.5;

// How many times as fast as the study's nominal call a call at this point must be for the same rate.
double work_ratio(const store::Study& study, const SizePoint& point) {
  return study.flops && point.flops > 0 ? *study.flops / point.flops
                                        : study.bytes.value_or(point.bytes) / point.bytes;
}

// Of the values that `of` gives. Empty if it gives none.
template <typename Of>
std::optional<double> geometric_mean(const std::vector<SizePoint>& points, Of of) {
  double logs = 0;
  int count = 0;
  for (const SizePoint& point : points) {
    if (const std::optional<double> value = of(point)) {
      logs += std::log(*value);
      ++count;
    }
  }
  return count > 0 ? std::optional(std::exp(logs / count)) : std::nullopt;
}

class RangeLoop final : public TuningLoop {
public:
  RangeLoop(store::Library& library, RangeRun run, const Hooks& hooks)
      : TuningLoop(library, std::move(run.study), run.began_s, hooks.stop), hooks_(hooks),
        device_(std::move(run.device)), configs_(std::move(run.configs)), tunes_(run.tunes) {}

private:
  Ending tune() override {
    report_.sizes = task_.sizes();
    save();
    if (hooks_.started) {
      hooks_.started(as_budgeted());
    }
    Ending ending{store::State::done, "the config is measured"};
    // Budget that is added during the survey is still spent.
    do {
      if (tunes_) {
        plan_sizes();
        ending = search();
      }
      if (!hooks_.stop.stop_requested() && (!tunes_ || has_news_)) {
        survey(ending.state == store::State::stopped);
      }
    } while (tunes_ && !is_asked_to_stop() && take_budget(library_.steering(study_.id)));
    return ending;
  }

  [[nodiscard]] store::Study as_budgeted() const {
    store::Study study = study_;
    study.ok = study.trials = report_.size_trials;
    return study;
  }

  void write() override {
    saved_s_ = study_.wall_s;
    const Artefact artefact = to_artefact(report_);
    library_.update(study_, &artefact);
  }

  void show_progress() {
    if (study_.wall_s = wall_s(); study_.wall_s - saved_s_ > range_save_interval_s) {
      save();
    }
    if (hooks_.trial) {
      hooks_.trial(as_budgeted(), {});
    }
  }

  [[nodiscard]] double survey_s() const {
    const double run_s =
        study_.budget.time_s ? *study_.budget.time_s - planned_s_ : 2 * (wall_s() - planned_s_);
    return std::max(std::min(survey_share * run_s, ample_survey_s), long_survey_share * run_s);
  }

  // For tuning sizes.
  [[nodiscard]] store::Budget left() const {
    const store::Budget& whole = study_.budget;
    return {.trials = whole.trials ? std::optional(*whole.trials - report_.size_trials) : std::nullopt,
            .time_s = whole.time_s ? std::optional(*whole.time_s - survey_s() - wall_s()) : std::nullopt,
            .early_stop = whole.early_stop};
  }

  // As many as the budget has room for, and of those the least tuned first.
  void plan_sizes() {
    planned_s_ = wall_s();
    const store::Budget budget = left();
    const double room = std::min(budget.time_s.value_or(HUGE_VAL) / min_size_s,
                                 static_cast<double>(budget.trials.value_or(INT64_MAX)) / min_size_trials);
    const auto count = static_cast<std::size_t>(std::clamp<double>(room, 2, max_tuned_sizes));
    std::vector<SizeValues> wanted =
        grid_sizes(report_.sizes, std::min(count + report_.tuned.size(), max_tuned_sizes));
    if (const SizePoint* worst = report_.worst_untuned();
        worst != nullptr && worst->loss() > min_loss_to_tune) {
      wanted.insert(wanted.begin(), worst->sizes);
    }
    std::ranges::copy(report_.tuned, std::back_inserter(wanted));
    std::multimap<double, SizeValues> by_spent_s;
    for (auto sizes = wanted.begin(); sizes != wanted.end(); ++sizes) {
      if (std::find(wanted.begin(), sizes, *sizes) == sizes) {
        const std::optional<store::Study> own = study_of_size(library_, study_, *sizes);
        by_spent_s.emplace(own ? own->wall_s : 0, *sizes);
      }
    }
    queue_.clear();
    for (const auto& [spent_s, sizes] : by_spent_s) {
      queue_.push_back(sizes);
    }
    queue_.resize(std::min(queue_.size(), count));
  }

  [[nodiscard]] std::optional<Ending> reason_to_end() const override {
    const store::Budget budget = left();
    if (budget.trials.value_or(1) <= 0) {
      return Ending::out_of_trials();
    }
    if (has_news_ && (budget.time_s.value_or(1) <= 0 || queue_.empty())) {
      return budget.time_s ? Ending::out_of_time() : Ending{store::State::done, "every chosen size is tuned"};
    }
    return std::nullopt;
  }

  std::optional<Ending> step(const store::Steering& /*steering*/) override {
    const SizeValues sizes = queue_.front();
    // A pause or a stop of the range ends its size's study at once, and that goes on from where it was.
    std::stop_source stop;
    const std::stop_callback relay(hooks_.stop, [&] { stop.request_stop(); });
    const auto on_trial = [&](const store::Study& own, const Trial& /*trial*/) {
      ++report_.size_trials;
      note_result(sizes, own);
      show_progress();
      if (library_.request(study_.id) != store::Request::run) {
        stop.request_stop();
      }
    };
    const Hooks hooks{.trial = on_trial, .stop = stop.get_token(), .open_device = hooks_.open_device};
    StudyPlan plan = plan_with_settings_of(study_, task_at(task_, sizes));
    plan.budget = SharedBudget(left(), std::ssize(queue_)).next_share();
    plan.parent = study_.id;
    try {
      const std::optional<store::Study> begun = study_of_size(library_, study_, sizes);
      note_result(sizes, begun ? resume(library_, begun->id, plan.budget, hooks)
                               : study::tune(library_, plan, hooks));
    } catch (const InputError& error) {
      throw WorkError(fmt::format("at {}: {}", sizes_text(report_.sizes, sizes), error.what()));
    }
    if (!stop.stop_requested()) {
      queue_.pop_front();
    }
    has_news_ = true;
    save();
    return std::nullopt;
  }

  // Until there are pieces, the points are the tuned sizes' own results.
  void note_result(const SizeValues& sizes, const store::Study& own) {
    if (!own.best) {
      return;
    }
    study_.is_busy = own.is_busy;
    if (const auto place = std::ranges::lower_bound(report_.tuned, sizes);
        place == report_.tuned.end() || *place != sizes) {
      report_.tuned.insert(place, sizes);
    }
    if (report_.pieces.empty()) {
      auto point = std::ranges::lower_bound(report_.points, sizes, {}, &SizePoint::sizes);
      if (point == report_.points.end() || point->sizes != sizes) {
        point = report_.points.insert(point, blank_point(task_, sizes));
      }
      point->is_tuned = true;
      point->single_s = own.best->time_s;
      point->vendor = own.baseline.vendor;
      point->vendor_s = own.baseline.vendor_time_s;
    }
  }

  void survey(bool is_brief) {
    const std::optional<double>& budget_s = study_.budget.time_s;
    SurveyPlan plan{.task = task_,
                    .device = device_,
                    .options = {.timing = study_.timing, .seed = study_.seed},
                    .configs = configs_,
                    .may_add_configs = tunes_,
                    .time_s = is_brief   ? 0
                              : budget_s ? std::clamp(*budget_s - wall_s(), 0.0, 1.5 * survey_s())
                                         : std::max(survey_s(), min_survey_s),
                    .stop = hooks_.stop,
                    .may_go_on = [this] {
                      show_progress();
                      return !is_asked_to_stop();
                    }};
    for (const SizeValues& sizes : report_.tuned) {
      if (const auto own = study_of_size(library_, study_, sizes); own && own->best) {
        plan.tuned.push_back({sizes, to_string(own->knobs, own->best->config), own->best->time_s});
      }
    }
    std::ranges::transform(report_.kernels, std::back_inserter(plan.configs), &RangeKernel::config);
    // A brief survey would be a poorer choice than the one that is stored.
    if (const auto surveyed = is_brief && study_.best ? std::nullopt : survey_range(plan)) {
      publish(*surveyed);
    }
    has_news_ = false;
  }

  void publish(const Surveyed& surveyed) {
    report_.kernels = surveyed.report.kernels;
    report_.pieces = surveyed.report.pieces;
    report_.points = surveyed.report.points;
    report_.rejected = surveyed.report.rejected;
    Trial trial{.number = study_.trials + 1,
                .config = {static_cast<std::uint32_t>(report_.kernels.size() - 1)},
                .time_s =
                    geometric_mean(report_.points,
                                   [&](const SizePoint& point) {
                                     return std::optional(point.time_s.value() * work_ratio(study_, point));
                                   })
                        .value(),
                .metrics = {{"pieces", static_cast<double>(report_.pieces.size())}},
                .worker = "local",
                .wall_s = study_.wall_s = wall_s()};
    if (const SizePoint* worst = report_.worst_untuned()) {
      trial.metrics["worst_loss"] = worst->loss().value();
    }
    if (surveyed.relative_error) {
      trial.metrics[relative_error_metric] = *surveyed.relative_error;
    }
    std::set<std::string> vendors;
    const std::optional<double> speed_up = geometric_mean(report_.points, [&](const SizePoint& point) {
      if (point.vendor_s) {
        vendors.insert(point.vendor);
      }
      return point.vendor_s ? std::optional(*point.vendor_s / point.time_s.value()) : std::nullopt;
    });
    study_.baseline = {.vendor = join({vendors.begin(), vendors.end()}, "/"),
                       .vendor_time_s = speed_up ? std::optional(*speed_up * trial.time_s) : std::nullopt};
    study_.check =
        fmt::format("Kernels are compared with an f64 reference wherever they are timed, and on hard "
                    "inputs too at {} sizes, among them both ends of each piece.",
                    surveyed.checked_sizes);
    study_.ok = ++study_.trials;
    study_.best = {.trial = trial.number,
                   .config = trial.config,
                   .time_s = trial.time_s,
                   .raced = true,
                   .relative_error = surveyed.relative_error};
    const Artefact artefact = to_artefact(report_);
    library_.append(study_, trial, &artefact);
  }

  const Hooks& hooks_;
  const measure::DeviceInfo device_;
  const std::vector<std::string> configs_;
  const bool tunes_;
  const Task task_ = parse_task_text(study_.task);
  RangeReport report_ = range_report_of(library_, study_.id);
  std::deque<SizeValues> queue_;
  bool has_news_ = false; // A size has been tuned since the last survey.
  double planned_s_ =
      spent_before_s_; // When the queue was filled. This and the next are times of the study's.
  double saved_s_ = 0;
};

} // namespace

void check_range_plan(const StudyPlan& plan) {
  if (plan.task.sizes().empty()) {
    return;
  }
  const std::string range = range_text(plan.task.sizes().front());
  for (const auto& [is_given, option] :
       {std::pair(!plan.only.empty(), "--only"), std::pair(plan.objective != "time", "--objective"),
        std::pair(plan.counters, "--counters")}) {
    if (is_given) {
      throw InputError(fmt::format("{} is for one size, not for a range such as {}", option, range));
    }
  }
  if (measure::is_architecture(plan.device)) {
    throw InputError(
        fmt::format("{} is no machine, so {} cannot be timed on it; add --compile-only", plan.device, range));
  }
}

void describe_range(store::Study& study, const Task& task) {
  SizeValues middle;
  for (const tensor::Size& size : task.sizes()) {
    middle.push_back(std::llround(std::sqrt(size.low * size.high)));
  }
  const SizePoint nominal = blank_point(task, middle);
  study.flops = nominal.flops > 0 ? std::optional(nominal.flops) : std::nullopt;
  study.bytes = study.flops ? std::nullopt : std::optional(nominal.bytes);
  Knob kernels{.name = "kernels", .help = "How many kernels cover the range"};
  for (std::int64_t count = 1; std::cmp_less_equal(count, max_range_kernels); ++count) {
    kernels.values.emplace_back(count);
  }
  study.knobs = {kernels};
}

store::Study run_range_loop(store::Library& library, RangeRun run, const Hooks& hooks) {
  return RangeLoop(library, std::move(run), hooks).run();
}

} // namespace ridgeline::study
