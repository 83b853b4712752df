#include "core/network/tune/task_scheduler.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/network/run/ready.h"
#include "core/network/run/stored_plan.h"
#include "core/network/tune/plan_selector.h"
#include "core/tuner/study/loop/best_time.h"
#include "core/tuner/study/loop/tuning_loop.h"

#include <fmt/core.h>

#include <cmath>

namespace ridgeline::network {
namespace {

using store::State;
using study::Ending;

constexpr double shortest_round_s = 0.4;
constexpr double longest_first_round_s = 3;
constexpr double min_start_costs_in_a_round = 3;
constexpr double min_calls_in_a_round = 200;
constexpr double longest_round_s = 30;
constexpr std::int64_t max_first_trials = 16;
constexpr double review_share = 0.08; // Of the time, at most, for the end-to-end runs between rounds.
constexpr double survey_share = 0.25;
constexpr double max_ending_share = 0.15;
// The candidate plans in the end-to-end runs at the end: a last review of the runners-up, and then one of the
// latest bests and the final end-to-end run.
constexpr double reviewing_entrants = 8;
constexpr double closing_entrants = 5;
constexpr double final_entrants = 2;
constexpr std::size_t last_runners_up = 4;
constexpr double save_interval_s = 0.5;
constexpr std::size_t recalled_samples = 10; // What a resumed study's time weighs.

class TaskScheduler final : public study::TuningLoop {
public:
  TaskScheduler(store::Library& library, Run run, const Hooks& hooks)
      : TuningLoop(library, std::move(run.study), run.began_s, hooks.stop), hooks_(hooks),
        layer_report_(std::move(run.layer_report)), network_(run.network), device_(std::move(run.device)),
        trials_before_(layer_report_.layer_trials),
        can_run_(is_here(device_) && network_.unsupported.empty()),
        candidates_(library, network_, device_, layer_report_.settings, !can_run_),
        network_runner_(device_, study_.timing), plans_(library, study_.id, network_),
        plan_selector_(
            candidates_, network_runner_, network_, candidates_.restore(layer_report_),
            [this](const std::string& text) { warn(text); }, hooks.stop) {
    layer_report_.unsupported = network_.unsupported;
    layer_report_.is_estimated = !can_run_;
    layer_report_.alternatives_s.clear();
    if (study_.best && !study_.is_busy) {
      best_time_.recall(study_.best->time_s, recalled_samples);
    }
  }

private:
  Ending tune() override {
    // A resumed study keeps the rows of its stored plan until it has a new one.
    if (!study_.best) {
      describe(plan_selector_.leader(), nullptr);
    }
    save();
    if (hooks_.started) {
      hooks_.started(study_, layer_report_);
    }
    open();
    Ending ending = search();
    // Whatever time the review leaves goes to more rounds.
    if (ending.state == State::done && !hooks_.stop.stop_requested()) {
      has_had_last_review_ = true;
      if (left_s(closing_entrants + 4) > 0) {
        review(last_runners_up, 2, closing_entrants);
      } else if (has_news_) {
        review(0, 1, 1);
      }
      ending = search();
    }
    close(ending.state == State::stopped);
    if (!network_.unsupported.empty()) {
      return {State::failed,
              "the other layers are tuned, but the network cannot run, since " + network_.unsupported};
    }
    if (ending.state == State::done && !study_.best) {
      return {State::failed, can_run_ ? "the network does not run: " + plan_selector_.fault()
                                      : "some layers have no result yet; resume it with more time"};
    }
    return ending;
  }

  [[nodiscard]] double allowance_s() const {
    return study_.budget.time_s ? *study_.budget.time_s - spent_before_s_
                                : std::max(60.0, wall_s() - spent_before_s_);
  }
  [[nodiscard]] double run_s() const { return std::clamp(allowance_s() / 400, 0.05, 2.0); }

  // Until the budget is spent, less what end-to-end runs of so many candidate plans need.
  [[nodiscard]] double left_s(double entrants) const {
    const double runs_s = entrants * (plan_selector_.entrant_s() + run_s() / 2);
    return study_.budget.time_s.value_or(HUGE_VAL) - wall_s() - (can_run_ ? runs_s : 0);
  }

  // For rounds.
  [[nodiscard]] double left_s() const {
    const double wanted_s = left_s(closing_entrants + (has_had_last_review_ ? 0 : reviewing_entrants));
    return std::min(std::max(wanted_s, left_s(0) - max_ending_share * allowance_s()), left_s(final_entrants));
  }

  void warn(const std::string& text) const {
    if (hooks_.warning) {
      hooks_.warning(text);
    }
  }

  void write() override {
    saved_s_ = study_.wall_s;
    if (!store::is_live(study_.state)) {
      layer_report_.current.reset();
    }
    const Artefact artefact = to_artefact(layer_report_);
    library_.update(study_, &artefact);
  }

  void describe(const CandidatePlan& candidate_plan, const Timing* timing) {
    layer_report_.rows = candidates_.rows(candidate_plan, timing);
  }

  // The leader's undisturbed time sets the scale of the earlier trials and of the layers, which add up to it.
  void put_on_scale(Verdict& verdict) {
    if (const double before_s = std::exchange(leader_s_, verdict.time_s);
        before_s > 0 && before_s != leader_s_) {
      best_time_.replace_kernel(now_s());
    }
    best_time_.add(verdict.timing.clean_s);
    study_.is_busy = 2 * verdict.timing.clean_s.size() < verdict.timing.samples_s.size();
    const double factor =
        best_time_.time_s(now_s()).value_or(verdict.time_s * factor_.value_or(1)) / verdict.time_s;
    if (const auto before = std::exchange(factor_, factor); before && *before != factor) {
      library_.revise(study_, [&](Trial& trial) { trial.rescale(factor / *before); }, nullptr);
    }
    verdict.time_s *= factor;
    verdict.ci_s *= factor;
    for (auto& [name, time_s] : verdict.alternatives_s) {
      time_s *= factor;
    }
    share_out(verdict.time_s, layer_report_.rows);
  }

  // Makes the leader's time a trial, and the study's result.
  void publish(std::optional<Verdict> verdict, bool is_final = false) {
    if (!verdict) {
      return;
    }
    if (can_run_) {
      describe(plan_selector_.leader(), is_final ? &verdict->timing : nullptr);
      put_on_scale(*verdict);
      const ExecutionPlan plan = network_runner_.plan_for(network_, plan_selector_.leader(), {});
      plans_.store(plan);
      layer_report_.arena_bytes = network_runner_.arena_bytes(plan);
      layer_report_.alternatives_s = verdict->alternatives_s;
    }
    const auto untuned = static_cast<double>(std::ranges::count(layer_report_.rows, "untuned", &Row::by));
    const Trial trial{.number = study_.trials + 1,
                      .config = {untuned > 0 ? 0U : 1U},
                      .time_s = verdict->time_s,
                      .ci_s = verdict->ci_s,
                      .samples_s = verdict->timing.samples_s,
                      .metrics = {{"untuned_layers", untuned}},
                      .worker = "local",
                      .wall_s = study_.wall_s = wall_s()};
    study_.ok = ++study_.trials;
    study_.best = {trial.number, trial.config, trial.time_s, trial.ci_s, is_final};
    const Artefact artefact = to_artefact(layer_report_);
    library_.append(study_, trial, &artefact);
  }

  // Where the whole cannot be run, its time is the sum of its tasks', once each has one.
  std::optional<Verdict> add_up() {
    describe(candidates_.fastest_measured(), nullptr);
    Verdict verdict;
    bool is_whole = network_.unsupported.empty();
    for (const Row& row : layer_report_.rows) {
      verdict.time_s += row.time_s.value_or(0);
      is_whole = is_whole && (row.time_s || row.task.empty());
    }
    return is_whole && verdict.time_s > 0 ? std::optional(verdict) : std::nullopt;
  }

  void open() {
    if (!can_run_) {
      return;
    }
    const double start_s = now_s();
    publish(plan_selector_.open(run_s() / 4));
    review_cost_s_ = now_s() - start_s;
    const auto tasks = static_cast<std::int64_t>(plan_selector_.leader().kernels.size());
    surveyed_ = 3 * review_cost_s_ < survey_share * allowance_s() &&
                study_.budget.trials.value_or(INT64_MAX) - trials_before_ > 2 * tasks;
    if (surveyed_ && candidates_.layouts().size() > 1) {
      publish(plan_selector_.survey(run_s()));
    }
    reviewed_s_ = wall_s();
  }

  // It leaves time for so many entrants.
  void review(std::size_t runners_up, int end_to_end_runs, double later_entrants) {
    const double start_s = now_s();
    plan_selector_.set_deadline(start_s + left_s(later_entrants));
    for (const auto& [key, kernel] :
         can_run_ ? plan_selector_.leader().kernels : decltype(CandidatePlan::kernels)()) {
      candidates_.refresh(candidates_.work_item(*kernel->option), runners_up);
    }
    publish(can_run_ ? plan_selector_.review(run_s(), end_to_end_runs) : add_up());
    review_cost_s_ = now_s() - start_s;
    reviewed_s_ = wall_s();
    has_news_ = false;
  }

  void close(bool is_brief) {
    layer_report_.current.reset();
    if (hooks_.stop.stop_requested()) {
      return;
    }
    if (has_news_ || !can_run_) {
      review(0, 1, 1);
    }
    if (can_run_ && study_.best && left_s(0.5) < 0) {
      study_.best->raced = true; // The last end-to-end run has to serve as the final one.
    } else if (can_run_) {
      plan_selector_.set_deadline(now_s() + left_s(0));
      // What is left of the time kept for the ending buys more samples for the reported latency.
      const double spare_s = left_s(0) < max_ending_share * allowance_s() ? left_s(final_entrants) : 0;
      const double final_s = std::max(std::clamp(left_s(1), 1e-3, 3 * run_s()), spare_s);
      publish(plan_selector_.conclude(is_brief ? 0 : final_s), true);
    } else if (study_.best) {
      plans_.store(network_runner_.plan_for(network_, candidates_.restore(layer_report_), {}));
    }
  }

  // The task that gets the next round, and how many tasks could.
  std::pair<WorkItem*, std::size_t> choose() {
    // Other layouts are worth rounds only if there has been time to survey them.
    const CandidatePlan candidate_plan =
        surveyed_ && !layer_report_.settings.shares_equally ? candidates_.hopeful() : candidates_.fastest();
    std::map<std::string, std::pair<WorkItem*, double>> times_s;
    for (std::size_t i = 0; i < network_.nets.size(); ++i) {
      for (const PlanStep& plan_step :
           working_plan_steps(network_.nets[i], candidate_plan.layout_assignments[i])) {
        if (WorkItem& work_item = candidates_.work_item(*plan_step.option);
            !work_item.expected_gain.is_closed) {
          times_s[plan_step.option->task].first = &work_item;
          times_s[plan_step.option->task].second += candidates_.time_s(network_.nets[i], plan_step);
        }
      }
    }
    const auto promise = [&](const auto& entry) {
      const auto& [work_item, time_s] = entry.second;
      // With no run of the whole, there is no result until every task has one.
      return std::pair(!can_run_ && !work_item->study, layer_report_.settings.shares_equally
                                                           ? -work_item->expected_gain.spent_s
                                                           : work_item->expected_gain.gain(time_s));
    };
    const auto best = std::ranges::max_element(times_s, {}, promise);
    return {best == times_s.end() ? nullptr : best->second.first, times_s.size()};
  }

  // Rounds grow with what a task has had, so that their fixed cost stays a small share.
  [[nodiscard]] store::Budget round_for(const WorkItem& work_item, std::size_t tasks) const {
    const store::Budget& whole = study_.budget;
    store::Budget round{.early_stop = whole.early_stop};
    if (whole.trials) {
      const std::int64_t first = std::clamp<std::int64_t>(
          (*whole.trials - trials_before_) / static_cast<std::int64_t>(2 * tasks), 1, max_first_trials);
      round.trials =
          std::min(std::max(first, work_item.trials / 2), *whole.trials - layer_report_.layer_trials);
    }
    if (whole.time_s) {
      const double first_s =
          std::max(std::min(allowance_s() / static_cast<double>(3 * tasks), longest_first_round_s),
                   min_start_costs_in_a_round * start_cost_s_);
      // A slow layer needs longer to get more than a trial or two, and few tasks need not take turns often.
      const double calls_s =
          std::min(4 * min_calls_in_a_round * Candidates::known_s(work_item).value_or(0), allowance_s()) /
          static_cast<double>(std::min<std::size_t>(tasks, 4));
      round.time_s = std::min(
          std::max({first_s, calls_s, std::min(work_item.expected_gain.spent_s, longest_round_s)}), left_s());
    }
    return round;
  }

  // In a network that overflows the cache, a layer that is mostly weights finds none of them there.
  [[nodiscard]] bool runs_cold(const Option& option) const {
    const tensor::Program program = parse_task_text(option.task).program();
    std::int64_t balance = 0;
    for (const int position : program.arguments()) {
      balance += program.tensors[position].bytes() * (program.tensors[position].constant ? 1 : -1);
    }
    return !device_.target.gpu && balance > 0 &&
           network_.nets.front().weights_bytes() > device_.target.l3_bytes / 2;
  }

  [[nodiscard]] study::StudyPlan plan_for(const WorkItem& work_item, const store::Budget& budget) const {
    study::StudyPlan plan{.task = parse_task_text(work_item.option->task),
                          .device = device_.name,
                          .threads = device_.target.gpu ? 0 : device_.target.threads,
                          .jobs = study_.jobs,
                          .strategy = study_.strategy,
                          .budget = budget,
                          .seed = study_.seed,
                          .timing = study_.timing,
                          .options = study_.options,
                          .transfer = study_.transfer,
                          .model = study_.model.empty() ? std::nullopt : std::optional(study_.model),
                          .parent = study_.id};
    plan.accuracy = study_.accuracy;
    plan.target = device_.target;
    plan.timing.flush_cache = plan.timing.flush_cache || runs_cold(*work_item.option);
    return plan;
  }

  void run_round(WorkItem& work_item, const store::Budget& budget) {
    std::stop_source stop;
    const std::stop_callback relay(hooks_.stop, [&] { stop.request_stop(); });
    const double start_s = now_s();
    std::int64_t trials = 0;
    const auto on_start = [&](const store::Study& task) {
      layer_report_.current = task.id;
      // Once the config that the network began with is checked, the task can only get faster.
      if (const std::string& untuned = work_item.kernels.front()->config;
          task.trials == 0 && !untuned.empty()) {
        library_.enqueue(task.id, study::parse_config(study::problem_of(task), untuned));
      }
    };
    const auto on_trial = [&](const store::Study& task, const Trial& /*trial*/) {
      ++layer_report_.layer_trials;
      start_cost_s_ += trials == 0 ? (now_s() - start_s - start_cost_s_) / 4 : 0;
      study_.wall_s = wall_s();
      if (study_.wall_s - saved_s_ > save_interval_s) {
        save();
        if (library_.request(study_.id) != store::Request::run) {
          stop.request_stop();
        }
      }
      const double share =
          std::max((now_s() - start_s) / budget.time_s.value_or(HUGE_VAL),
                   static_cast<double>(++trials) / static_cast<double>(budget.trials.value_or(INT64_MAX)));
      if (hooks_.progress) {
        hooks_.progress(study_, layer_report_, task, std::min(share, 1.0));
      }
    };
    const study::Hooks hooks{
        .started = on_start, .trial = on_trial, .stop = stop.get_token(), .open_device = hooks_.open_device};
    std::string fault;
    try {
      const store::Study task = work_item.resumable
                                    ? study::resume(library_, *work_item.resumable, budget, hooks)
                                    : study::tune(library_, plan_for(work_item, budget), hooks);
      fault = task.state == State::failed ? split(task.message, '\n').front() : "";
      // It ended early because it has nothing left to try, or because the user stopped it.
      work_item.expected_gain.is_closed =
          !stop.stop_requested() && !task.message.ends_with("budget is spent");
    } catch (const InputError& error) {
      fault = error.what();
      work_item.expected_gain.is_closed = true;
    }
    if (!fault.empty()) {
      warn(fmt::format("{} is not tuned further: {}", work_item.option->title, fault));
    }
    candidates_.refresh(work_item);
    for (Row& row : layer_report_.rows) {
      if (row.task == work_item.option->task) {
        std::tie(row.study, row.spent_s, row.trials) =
            std::tie(work_item.study, work_item.expected_gain.spent_s, work_item.trials);
      }
    }
    has_news_ = true;
    save();
  }

  [[nodiscard]] std::optional<Ending> reason_to_end() const override {
    if (layer_report_.layer_trials >= study_.budget.trials.value_or(INT64_MAX)) {
      return Ending::out_of_trials();
    }
    return left_s() < shortest_round_s ? std::optional(Ending::out_of_time()) : std::nullopt;
  }

  std::optional<Ending> step(const store::Steering& /*steering*/) override {
    const auto [work_item, tasks] = choose();
    const double interval_s = std::max(review_cost_s_ / review_share, can_run_ ? 0 : longest_first_round_s);
    if (has_news_ &&
        (work_item == nullptr || (wall_s() - reviewed_s_ > interval_s && left_s() > interval_s / 2))) {
      review(1, 1, closing_entrants);
    } else if (work_item == nullptr) {
      return Ending{State::done, "every task is tuned"};
    } else {
      run_round(*work_item, round_for(*work_item, tasks));
    }
    return std::nullopt;
  }

  const Hooks& hooks_;
  LayerReport layer_report_;
  const Network& network_;
  const measure::DeviceInfo device_;
  const std::int64_t trials_before_;
  const bool can_run_;
  Candidates candidates_;
  NetworkRunner network_runner_;
  PlanWriter plans_;
  PlanSelector plan_selector_;
  study::BestTime best_time_{std::max(10.0, allowance_s() / 4)};
  double leader_s_ = 0;          // As the plan selector gave it.
  std::optional<double> factor_; // From such times to the stored ones.
  bool surveyed_ = !can_run_;
  bool has_had_last_review_ = false;
  bool has_news_ = false; // A round has run since the last review.
  double review_cost_s_ = 0;
  double start_cost_s_ = 0.3; // From a round's start to its first trial, as a moving mean.
  double reviewed_s_ = 0;     // These two are times of the study's.
  double saved_s_ = 0;
};

} // namespace

Knob plan_knob() {
  return {"layers",
          {std::string("partly_tuned"), std::string("tuned")},
          "Whether every layer has a tuned config"};
}

store::Study schedule_tasks(store::Library& library, Run run, const Hooks& hooks) {
  return TaskScheduler(library, std::move(run), hooks).run();
}

} // namespace ridgeline::network
