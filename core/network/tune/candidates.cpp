#include "core/network/tune/candidates.h"

#include "core/compiler/rewrite/algorithms.h"
#include "core/network/lower/vendors.h"
#include "core/tuner/study/study.h"
#include "core/tuner/study/work.h"

#include <cmath>
#include <numeric>
#include <set>

namespace ridgeline::network {
namespace {

// For work that nothing has been measured for. They only order the first rounds, and are never shown.
constexpr double guessed_flops_per_s = 5e10;
constexpr double guessed_bytes_per_s = 1e10;
// A layout that has not been timed must promise this much more than one that has.
constexpr double doubt = 1.2;
// A kernel that waits for its first time makes its option look this cheap, so that a layout assignment takes
// it in.
constexpr double lure = 0.4;
constexpr double runner_up_ratio = 1.25;
constexpr double other_algorithm_ratio = 2;

bool is_usable(const std::shared_ptr<LayerKernel>& kernel) {
  return kernel->fault.empty();
}

// As a Row has it.
std::string layout_text(const Net& net, const Option& option) {
  return net.graph.values[option.output.value].shape.size() == 4
             ? layout_name(option.output.layout, net.block)
             : "";
}

bool has_passed(store::Library& library, const store::Study& study, const std::string& config) {
  const std::vector<Trial> first = library.trials(study.id, 0, 4);
  return std::ranges::any_of(first, [&](const Trial& trial) {
    return trial.status == Status::ok && to_string(study.knobs, trial.config) == config;
  });
}

ExpectedGain expected_gain_of(const store::Study& study) {
  ExpectedGain expected_gain{.idle_share = 1 - static_cast<double>(study.best->trial) /
                                                   static_cast<double>(study.trials)};
  if (const std::optional<double> share = study::peak_share(study); share && *share < 1) {
    expected_gain.peak_share = *share;
  }
  return expected_gain;
}

} // namespace

Candidates::Candidates(store::Library& library, const Network& network, measure::DeviceInfo device,
                       Settings settings, bool trusts_studies)
    : library_(library), network_(network), device_(std::move(device)), settings_(std::move(settings)),
      trusts_studies_(trusts_studies) {}

WorkItem& Candidates::work_item(const Option& option) {
  const auto [entry, is_new] = work_items_.try_emplace(option.key(), WorkItem{.option = &option});
  WorkItem& work_item = entry->second;
  if (is_new) {
    work_item.kernels.push_back(std::make_shared<LayerKernel>(LayerKernel{.option = &option}));
    work_item.expected_gain.is_closed = option.kind != Option::Kind::task;
    if (!work_item.expected_gain.is_closed) {
      refresh(work_item);
      if (const std::string vendor = settings_.allows_vendor ? vendor_for(option.task, device_) : "";
          !vendor.empty()) {
        add_kernel(work_item, {.option = &option, .vendor = vendor});
      }
    }
  }
  return work_item;
}

std::shared_ptr<LayerKernel> Candidates::add_kernel(WorkItem& work_item, LayerKernel kernel) const {
  for (const std::shared_ptr<LayerKernel>& known : work_item.kernels) {
    if (known->config == kernel.config && known->vendor == kernel.vendor && (known->study || !kernel.study)) {
      known->time_s = trusts_studies_ ? kernel.time_s : known->time_s;
      return known;
    }
  }
  return work_item.kernels.emplace_back(std::make_shared<LayerKernel>(std::move(kernel)));
}

void Candidates::add_runners_up(WorkItem& work_item, const store::Study& study, std::size_t count) {
  std::vector<Trial> trials = library_.trials(study.id);
  std::erase_if(trials, [](const Trial& trial) { return trial.status != Status::ok; });
  std::ranges::sort(trials, {}, &Trial::time_s);
  const bool has_algorithms = !study.knobs.empty() && study.knobs.front().name == schedule::algorithm_knob;
  std::set<std::uint32_t> algorithms;
  for (std::size_t rank = 0; rank < trials.size(); ++rank) {
    const double ratio = trials[rank].time_s / trials.front().time_s;
    // Algorithms differ most in what they read, which is what a whole network changes.
    const bool is_other = has_algorithms && algorithms.insert(trials[rank].config.front()).second;
    if (is_other ? ratio < other_algorithm_ratio : rank < count && ratio < runner_up_ratio) {
      add_kernel(work_item, {.option = work_item.option,
                             .study = study.id,
                             .config = to_string(study.knobs, trials[rank].config),
                             .is_carried = true});
    }
  }
}

void Candidates::refresh(WorkItem& work_item, std::size_t runners_up) {
  if (work_item.option->kind != Option::Kind::task) {
    return;
  }
  const std::vector<store::Study> studies = studies_for(library_, work_item.option->task, device_);
  const std::string generator = measure::generator_version({}, device_.target);
  const bool was_closed = work_item.expected_gain.is_closed;
  for (const store::Study& leader : study::best_studies(studies)) {
    work_item.study = leader.id;
    work_item.expected_gain = expected_gain_of(leader);
    // The first kernel keeps its code and its time once a study has checked it, and then counts as tuned.
    if (LayerKernel& untuned = *work_item.kernels.front();
        untuned.code && !untuned.study && has_passed(library_, leader, untuned.config)) {
      untuned.study = leader.id;
    }
    if (std::optional<LayerKernel> kernel =
            best_kernel(library_, leader, *work_item.option, device_.target.accuracy)) {
      kernel->time_s = trusts_studies_ ? std::optional(leader.best->time_s) : std::nullopt;
      add_kernel(work_item, std::move(*kernel));
    }
    if (runners_up > 0 && leader.generator == generator) {
      add_runners_up(work_item, leader, runners_up);
    }
  }
  work_item.expected_gain.is_closed = was_closed;
  work_item.expected_gain.spent_s = 0;
  work_item.trials = 0;
  work_item.resumable.reset();
  for (const store::Study& study : studies) {
    work_item.expected_gain.spent_s += study.wall_s;
    work_item.trials += study.trials;
    if (study.parent && study.target.accuracy == device_.target.accuracy && study.generator == generator &&
        !store::is_live(study.state)) {
      work_item.resumable = study.id;
    }
    // What the user has tuned is left as it is.
    work_item.expected_gain.is_closed =
        work_item.expected_gain.is_closed || (!study.parent && study.state == store::State::done &&
                                              study.best && study.strategy != study::single_config);
    for (const Trial& trial : study.best ? std::vector<Trial>() : library_.trials(study.id)) {
      LayerKernel& untuned = *work_item.kernels.front();
      untuned.ruled_out.push_back(to_string(study.knobs, trial.config));
      if (untuned.config == untuned.ruled_out.back() && !untuned.time_s) {
        work_item.kernels.front() = std::make_shared<LayerKernel>(
            LayerKernel{.option = work_item.option, .ruled_out = untuned.ruled_out});
      }
    }
  }
}

// Among equals, a config that a study has checked goes before the untuned one.
std::shared_ptr<LayerKernel> Candidates::best(WorkItem& work_item) {
  const bool is_beside_a_timed_one = std::ranges::any_of(
      work_item.kernels, [](const auto& kernel) { return kernel->study && kernel->time_s; });
  const auto rank = [&](const std::shared_ptr<LayerKernel>& kernel) {
    return std::tuple(!is_usable(kernel), !kernel->vendor.empty() && !kernel->time_s,
                      (kernel->time_s && (!kernel->is_untuned() || !work_item.study || is_beside_a_timed_one))
                          ? *kernel->time_s
                          : HUGE_VAL,
                      kernel->is_untuned());
  };
  return *std::ranges::min_element(work_item.kernels, {}, rank);
}

std::optional<double> Candidates::known_s(const WorkItem& work_item) {
  std::optional<double> minimum;
  for (const std::shared_ptr<LayerKernel>& kernel : work_item.kernels) {
    if (kernel->time_s && is_usable(kernel)) {
      minimum = std::min(minimum.value_or(HUGE_VAL), *kernel->time_s);
    }
  }
  return minimum;
}

double Candidates::inferred_s(const Net& net, const PlanStep& plan_step) {
  const auto bytes = static_cast<double>(net.graph.values[plan_step.option->output.value].bytes());
  if (plan_step.is_transform) {
    return bytes * (moved_bytes_ > 0 ? moving_s_ / moved_bytes_ : 1 / guessed_bytes_per_s);
  }
  double min_s = HUGE_VAL;
  for (const Option& other : net.layers[plan_step.layer].options) {
    if (other.kind != Option::Kind::alias) {
      min_s = std::min(min_s, known_s(work_item(other)).value_or(HUGE_VAL));
    }
  }
  const double guess_s = plan_step.option->flops / guessed_flops_per_s + bytes / guessed_bytes_per_s;
  // A kernel from the library, or else the usual layout, decides between options that have no time.
  const double preference = work_item(*plan_step.option).study                     ? 0.5
                            : plan_step.option->output.layout == layouts().front() ? 0.75
                                                                                   : 1;
  return min_s < HUGE_VAL ? doubt * min_s : preference * guess_s;
}

double Candidates::time_s(const Net& net, const PlanStep& plan_step) {
  WorkItem& own = work_item(*plan_step.option);
  const std::shared_ptr<LayerKernel> kernel = best(own);
  constexpr double never_s = 1e6;
  return !is_usable(kernel) ? never_s
         : kernel->time_s   ? *kernel->time_s
                            : known_s(own).value_or(inferred_s(net, plan_step));
}

std::vector<Layout> Candidates::layouts() const {
  if (!settings_.layout.empty()) {
    return {settings_.layout == "nchw"   ? Layout::plain
            : settings_.layout == "nhwc" ? Layout::last
                                         : Layout::blocked};
  }
  return device_.target.gpu ? std::vector{Layout::plain, Layout::last}
                            : std::vector{Layout::last, Layout::blocked, Layout::plain};
}

CandidatePlan Candidates::with_kernels(std::vector<LayoutAssignment> layout_assignments, const Pick& pick) {
  CandidatePlan candidate_plan{std::move(layout_assignments)};
  for (std::size_t i = 0; i < network_.nets.size(); ++i) {
    for (const PlanStep& plan_step :
         working_plan_steps(network_.nets[i], candidate_plan.layout_assignments[i])) {
      if (const auto [entry, is_new] = candidate_plan.kernels.try_emplace(plan_step.option->key()); is_new) {
        entry->second = pick(work_item(*plan_step.option));
      }
    }
  }
  return candidate_plan;
}

CandidatePlan Candidates::uniform(Layout layout) {
  std::vector<LayoutAssignment> layout_assignments;
  for (const Net& net : network_.nets) {
    layout_assignments.push_back(uniform_layout_assignment(net, layout));
  }
  return with_kernels(std::move(layout_assignments), best);
}

CandidatePlan Candidates::untuned(Layout layout) {
  return with_kernels(uniform(layout).layout_assignments, [](WorkItem& own) { return own.kernels.front(); });
}

CandidatePlan Candidates::cheapest(const std::function<double(WorkItem&)>& factor, const Pick& pick) {
  if (!settings_.layout.empty()) {
    return with_kernels(uniform(layouts().front()).layout_assignments, pick);
  }
  std::vector<LayoutAssignment> layout_assignments;
  for (const Net& net : network_.nets) {
    layout_assignments.push_back(cheapest_layout_assignment(net, [&](const PlanStep& plan_step) {
      return time_s(net, plan_step) * factor(work_item(*plan_step.option));
    }));
  }
  return with_kernels(std::move(layout_assignments), pick);
}

CandidatePlan Candidates::without_losses(const CandidatePlan& candidate_plan) {
  return with_kernels(candidate_plan.layout_assignments, [&](WorkItem& own) {
    const std::shared_ptr<LayerKernel>& kernel = candidate_plan.kernels.at(own.option->key());
    const std::shared_ptr<LayerKernel>& untuned = own.kernels.front();
    const bool has_lost = is_usable(untuned) && untuned->time_s && kernel->time_s > untuned->time_s &&
                          kernel->config != untuned->config;
    return has_lost || kernel->is_untuned() ? best(own) : kernel;
  });
}

CandidatePlan Candidates::fastest() {
  return cheapest([](WorkItem&) { return 1; }, best);
}

CandidatePlan Candidates::fastest_measured() {
  constexpr double shunned = 1e6;
  return cheapest(
      [](WorkItem& own) { return own.option->kind != Option::Kind::task || known_s(own) ? 1 : shunned; },
      best);
}

CandidatePlan Candidates::hopeful() {
  return cheapest([](WorkItem& own) { return 1 - own.expected_gain.headroom(); }, best);
}

std::vector<CandidatePlan> Candidates::challengers(std::size_t count) {
  std::set<const LayerKernel*> taken;
  const auto waiting = [&](WorkItem& own) {
    const auto found = std::ranges::find_if(own.kernels, [&](const std::shared_ptr<LayerKernel>& kernel) {
      return is_usable(kernel) && !kernel->time_s && (kernel->study || !kernel->vendor.empty()) &&
             !taken.contains(kernel.get());
    });
    return found == own.kernels.end() ? nullptr : *found;
  };
  std::vector<CandidatePlan> candidate_plans;
  while (candidate_plans.size() < count) {
    const std::size_t before = taken.size();
    CandidatePlan candidate_plan =
        cheapest([&](WorkItem& own) { return waiting(own) ? lure : 1; },
                 [&](WorkItem& own) {
                   const std::shared_ptr<LayerKernel> kernel = waiting(own);
                   return kernel ? (taken.insert(kernel.get()), kernel) : best(own);
                 });
    if (taken.size() == before) {
      break;
    }
    candidate_plans.push_back(std::move(candidate_plan));
  }
  return candidate_plans;
}

CandidatePlan Candidates::restore(const LayerReport& layer_report) {
  std::vector<LayoutAssignment> layout_assignments;
  std::map<std::string, const Row*> rows; // By Option::key.
  for (const Net& net : network_.nets) {
    // The row of that name which differs least, and by how much.
    const auto nearest = [&](const PlanStep& plan_step) {
      std::pair<double, const Row*> found{4, nullptr};
      const std::string name = step_name(net, plan_step);
      for (const Row& row : layer_report.rows) {
        const double distance = (row.task == plan_step.option->task ? 0 : 1) +
                                (row.layout == layout_text(net, *plan_step.option) ? 0 : 2);
        found = row.batch == net.batch && row.name == name && distance < found.first
                    ? std::pair(distance, &row)
                    : found;
      }
      return found;
    };
    layout_assignments.push_back(cheapest_layout_assignment(net, [&](const PlanStep& plan_step) {
      return layer_report.rows.empty() ? time_s(net, plan_step) : nearest(plan_step).first + 0.01;
    }));
    for (const PlanStep& plan_step : working_plan_steps(net, layout_assignments.back())) {
      if (const auto [distance, row] = nearest(plan_step);
          distance == 0 || !rows.contains(plan_step.option->key())) {
        rows[plan_step.option->key()] = row;
      }
    }
  }
  return with_kernels(layer_report.rows.empty() && !settings_.layout.empty()
                          ? uniform(layouts().front()).layout_assignments
                          : layout_assignments,
                      [&](WorkItem& own) {
                        const Row* row = rows[own.option->key()];
                        if (row == nullptr || row->by == "untuned" || row->by == "built-in" ||
                            own.option->kind != Option::Kind::task ||
                            (row->task != own.option->task && (own.study || row->by != "tuned"))) {
                          return best(own);
                        }
                        if (row->by != "tuned") {
                          return add_kernel(own, {.option = own.option, .vendor = row->by});
                        }
                        const auto known = std::ranges::find_if(own.kernels, [&](const auto& kernel) {
                          return kernel->study && kernel->config == row->config;
                        });
                        return known != own.kernels.end()
                                   ? *known
                                   : add_kernel(own, {.option = own.option,
                                                      .study = own.study ? own.study : row->study,
                                                      .config = row->config,
                                                      .is_carried = true});
                      });
}

void Candidates::record(const std::vector<CandidatePlan>& candidate_plans,
                        const std::vector<Timing>& timings) {
  std::map<LayerKernel*, std::vector<double>> samples;
  std::map<std::pair<std::size_t, std::size_t>, double> drifts; // By net and layer.
  double drift = 1;
  for (std::size_t entrant = 0; entrant < candidate_plans.size(); ++entrant) {
    double then_s = 0;
    double now_s = 0;
    for (std::size_t i = 0; i < timings[entrant].steps_s.size(); ++i) {
      const Net& net = network_.nets[i];
      for (std::size_t step = 0; const PlanStep& plan_step :
                                 working_plan_steps(net, candidate_plans[entrant].layout_assignments[i])) {
        LayerKernel& kernel = candidate_plans[entrant].kernel(plan_step);
        const double step_s = std::max(timings[entrant].steps_s[i][step++], 1e-9);
        if (entrant == 0 && kernel.time_s) {
          then_s += *kernel.time_s;
          now_s += step_s;
          if (!plan_step.is_transform && plan_step.option->kind == Option::Kind::task) {
            drifts[{i, plan_step.layer}] = *kernel.time_s / step_s;
          }
          continue;
        }
        // A layer's own drift is the better guide, since noise slows arithmetic and memory unequally.
        const auto own = plan_step.is_transform ? drifts.end() : drifts.find({i, plan_step.layer});
        if (entrant == 0 || !candidate_plans[0].kernels.contains(plan_step.option->key()) ||
            &candidate_plans[0].kernel(plan_step) != &kernel) {
          samples[&kernel].push_back(step_s * (own == drifts.end() ? drift : own->second));
        }
        if (plan_step.is_transform) {
          moved_bytes_ += static_cast<double>(net.graph.values[plan_step.option->output.value].bytes());
          moving_s_ += step_s * drift;
        }
      }
    }
    drift = entrant == 0 && now_s > 0 ? then_s / now_s : drift;
  }
  for (const auto& [kernel, times_s] : samples) {
    const double mean_s = std::reduce(times_s.begin(), times_s.end()) / static_cast<double>(times_s.size());
    kernel->time_s =
        (kernel->time_s.value_or(0) * kernel->end_to_end_runs + mean_s) / (kernel->end_to_end_runs + 1);
    ++kernel->end_to_end_runs;
  }
}

std::vector<Row> Candidates::rows(const CandidatePlan& candidate_plan, const Timing* timing) {
  std::vector<Row> rows;
  for (std::size_t i = 0; i < network_.nets.size(); ++i) {
    const Net& net = network_.nets[i];
    for (std::size_t step = 0;
         const PlanStep& plan_step : working_plan_steps(net, candidate_plan.layout_assignments[i])) {
      const Option& option = *plan_step.option;
      const LayerKernel& kernel = candidate_plan.kernel(plan_step);
      const WorkItem& own = work_item(option);
      Row& row =
          rows.emplace_back(Row{.batch = net.batch,
                                .name = step_name(net, plan_step),
                                .op = plan_step.is_transform ? "Layout" : net.layers[plan_step.layer].op,
                                .title = option.title,
                                .layout = layout_text(net, option),
                                .task = option.task,
                                .flops = option.flops,
                                .study = own.study,
                                .config = kernel.config,
                                .by = !kernel.vendor.empty() ? kernel.vendor
                                      : kernel.study         ? "tuned"
                                      : kernel.is_untuned()  ? "untuned"
                                                             : "built-in",
                                .time_s = timing == nullptr ? kernel.time_s
                                          : i < timing->steps_s.size() && !timing->steps_s[i].empty()
                                              ? std::optional(timing->steps_s[i][step])
                                              : std::nullopt,
                                .spent_s = own.expected_gain.spent_s,
                                .trials = own.trials});
      ++step;
      // The others were timed at other moments, so they keep their ratio to this kernel.
      for (const std::shared_ptr<LayerKernel>& other : own.kernels) {
        const bool is_first = other == own.kernels.front() && option.kind == Option::Kind::task;
        if (other->time_s && kernel.time_s && row.time_s && (is_first || !other->vendor.empty())) {
          (is_first ? row.untuned_s : row.vendor_s) =
              *row.time_s *
              (other->config == kernel.config && is_first ? 1 : *other->time_s / *kernel.time_s);
        }
      }
    }
  }
  return rows;
}

} // namespace ridgeline::network
