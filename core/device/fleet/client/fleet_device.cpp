#include "core/device/fleet/client/fleet_device.h"

#include "core/base/clock.h"
#include "core/device/fleet/client/answers.h"
#include "core/device/fleet/client/host_builds.h"
#include "core/device/measure/workers/steps.h"
#include "core/space/trial/image.h"
#include "core/task/user_kernel/headers.h"
#include "core/task/user_kernel/kernel.h"

#include <algorithm>

namespace ridgeline::fleet {
namespace {

using measure::Limit;
using measure::Outcome;

constexpr int max_default_jobs = 16;
// The study is over but for the race, so it does not wait long for a worker.
constexpr double race_patience_s = 20;

// A header that a macro names cannot be sent, so such a kernel is built here.
bool can_be_sent(const Task& task) {
  return !task.kernel() || included_headers(task.kernel()->source, task.kernel()->flags).is_complete;
}

Needs needs_of(const Pool& pool, const Target& target, bool is_source) {
  Needs needs = pool.needs();
  needs.target = target;
  needs.builds = needs.builds && is_source;
  return needs;
}

// Those of this machine that a worker must have.
std::vector<std::filesystem::path> files_of(const Task& task, bool with_headers) {
  std::vector<std::filesystem::path> paths;
  if (!task.kernel()) {
    const auto matrix = task.keys.find("matrix");
    return matrix != task.keys.end() && matrix->second.starts_with('/')
               ? std::vector<std::filesystem::path>{matrix->second}
               : paths;
  }
  if (with_headers) {
    paths = included_headers(task.kernel()->source, task.kernel()->flags).paths;
  }
  for (const Buffer& buffer : task.kernel()->test_data.buffers) {
    paths.insert(paths.end(), {buffer.file.path, buffer.expected.path});
  }
  std::erase(paths, "");
  return paths;
}

Program program_of(const Artefact& artefact) {
  return artefact.image.empty()
             ? Program{.is_unit = true, .bytes = measure::wire::encode(artefact.unit.value())}
             : Program{.bytes = artefact.image};
}

class FleetDevice final : public measure::Device {
public:
  FleetDevice(const Booking& booking, const Task& task, const measure::DeviceInfo& device,
              const measure::DeviceOptions& options)
      : task_(task), is_profiled_(options.is_watched && is_under_profiler()),
        warning_(booking.pool.warning()), recipe_(measure::recipe_of(task, device.target)),
        setup_(measure::runner_setup(task, device, options, recipe_)),
        needs_(needs_of(booking.pool, device.target, recipe_ && can_be_sent(task))),
        session_(booking, task.title, needs_) {
    if (needs_.builds) {
      return;
    }
    const int cores = measure::cpu_device().cores;
    const int jobs = options.jobs > 0 ? options.jobs : std::min(cores, max_default_jobs);
    // A worker may be timing on this machine. As in a local study, builds wait for it unless they leave it
    // cores.
    const bool takes_turns = device.target.gpu || jobs > cores - device.target.threads;
    const measure::BuildRequest request{.task = task.text,
                                        .target = device.target,
                                        .timeout_s = options.timing.build_timeout_s,
                                        .takes_turns = takes_turns,
                                        .extensions = needs_.extensions,
                                        .device = device.name};
    builder_.emplace(request, recipe_);
    builds_.emplace(jobs, request, recipe_,
                    [this](std::int64_t number, Outcome built) { dispatch(number, std::move(built)); });
  }

  std::optional<std::string> start(std::optional<double> budget_s, const Limit& limit) override {
    Brief brief{.setup = setup_, .is_profiled = is_profiled_};
    brief.setup.budget_s = budget_s.value_or(setup_.budget_s);
    if (recipe_) {
      brief.place = recipe_->place;
      brief.constants = recipe_->constants;
      brief.largest_buffer_bytes = recipe_->largest_buffer_bytes;
      brief.may_launch = recipe_->may_launch;
    }
    if (recipe_ && recipe_->reference) {
      const std::optional<Outcome> built =
          builder_ ? builder_->build_reference(limit) : unit_outcome(recipe_->reference);
      if (!built) {
        return std::nullopt;
      }
      static_cast<void>(measure::reference_image(*built, *recipe_));
      brief.reference = program_of(*built->artefact);
    }
    for (const std::filesystem::path& path : files_of(task_, needs_.builds)) {
      brief.files.push_back({std::filesystem::absolute(path), session_.share_file(path)});
    }
    session_.open(session_.share(measure::wire::encode(brief)));
    const std::optional<Report> answer = ask({.kind = Job::Kind::start}, limit);
    if (answer && answer->kind != Report::Kind::done) {
      throw WorkError("the task cannot be set up: " + answer->text);
    }
    return answer ? std::optional(answer->text +
                                  (needs_.is_emulated
                                       ? " Its times are an emulator's, and say nothing of real hardware."
                                       : "") +
                                  (warning_.empty() ? "" : " " + warning_))
                  : std::nullopt;
  }

  // An emulator's peak would take long to find, and mean nothing.
  Baseline baseline(const Limit& limit) override {
    const auto answer = needs_.is_emulated ? std::nullopt : ask({.kind = Job::Kind::baseline}, limit);
    has_vendor_ = answer && !answer->baseline.vendor.empty();
    return answer ? answer->baseline : Baseline();
  }

  void adopt(const Trial& best, const Limit& limit) override {
    has_vendor_ = !needs_.is_emulated; // A resumed study asks for no baseline.
    const std::optional<Outcome> built = make(best.config, limit);
    if (built && built->artefact) {
      crown(*built->artefact, best.time_s);
    }
  }

  [[nodiscard]] std::size_t workers() const override { return session_.workers(); }
  [[nodiscard]] std::size_t capacity() const override {
    return std::max(session_.window(build_s_), pending_) - pending_;
  }

  void submit(const Config& config) override {
    ++pending_;
    const std::int64_t number = session_.reserve();
    builds_ ? builds_->submit(number, config) : dispatch(number, make(config, {}).value());
  }

  std::optional<Outcome> collect(const Limit& limit) override {
    std::optional<Report> answer = pending_ > 0 ? session_.wait(limit) : std::nullopt;
    if (!answer) {
      cancel();
      return std::nullopt;
    }
    --pending_;
    std::unique_lock lock(mutex_);
    Outcome outcome = std::move(sent_.extract(answer->number).mapped());
    lock.unlock();
    if (!outcome.artefact) {
      return outcome;
    }
    Trial& trial = outcome.trial;
    build_s_ = blend(build_s_, trial.phases.build_s);
    outcome.calibration = sound(answer->calibration);
    whole_check_s_ = std::max(whole_check_s_, outcome.calibration.whole_check_s);
    add_answer(trial, std::move(*answer));
    if (trial.status != Status::ok) {
      outcome.artefact.reset();
    } else if (best_time_s_ == 0 || trial.time_s < best_time_s_) {
      overhead_s_ = measure::overhead_s(trial, recipe_.has_value());
      crown(*outcome.artefact, trial.time_s);
    }
    return outcome;
  }

  [[nodiscard]] double race_cost_s(std::size_t configs, double time_s) const override {
    return measure::race_cost_s(setup_.timing, configs, time_s, overhead_s_) + whole_check_s_ +
           4 * session_.round_trip_s();
  }

  // It is one job, so one worker times them all.
  measure::Race race(const std::vector<Config>& configs, double time_s,
                     const std::stop_token& stop) override {
    cancel();
    std::vector<Outcome> entrants;
    std::vector<Program> programs;
    const double end_s = now_s() + time_s;
    for (const Config& config : configs) {
      if (!entrants.empty() && race_cost_s(entrants.size() + 1, best_time_s_) > time_s) {
        break;
      }
      if (auto built = make(config, {stop}); built && built->artefact) {
        programs.push_back(program_of(*built->artefact));
        entrants.push_back(std::move(*built));
      }
    }
    const Report answer = run_race(std::move(programs), end_s - now_s() - 4 * session_.round_trip_s(), stop);
    return measure::race_of(race_reply(answer, entrants.size()), entrants);
  }

  std::optional<measure::Rematch> rematch(const Config& config, const Artefact& earlier, double time_s,
                                          bool earlier_first, const std::stop_token& stop) {
    submit(config);
    const std::optional<Outcome> fresh = collect({stop});
    if (!fresh) {
      return std::nullopt;
    }
    measure::Rematch result{.trial = fresh->trial};
    const auto race_with = [&](const Artefact& other) {
      std::vector<Program> programs{program_of(*fresh->artefact), program_of(other)};
      std::swap(programs[0], programs[earlier_first ? 1 : 0]);
      result.ratio = measure::ratio_to(race_reply(run_race(std::move(programs), time_s, stop), 2),
                                       earlier_first ? 0 : 1);
    };
    if (fresh->artefact && (!earlier.unit || !earlier.image.empty())) {
      race_with({.image = earlier.unit ? earlier.image : link_image(earlier.object)});
    }
    if (fresh->artefact && !result.ratio && earlier.unit && recipe_) {
      const auto built = builder_ ? builder_->build_unit(*earlier.unit, {stop})
                                  : unit_outcome([&] { return *earlier.unit; });
      if (built && built->artefact) {
        race_with(*built->artefact);
      }
    }
    return stop.stop_requested() ? std::nullopt : std::optional(std::move(result));
  }

private:
  // Its artefact has no image, which stays with the worker that builds it.
  [[nodiscard]] Outcome unit_outcome(const std::function<Unit()>& unit) const {
    try {
      return {.artefact = std::make_shared<Artefact>(Artefact{.isa = setup_.target.isa, .unit = unit()})};
    } catch (const InputError& error) {
      return {.trial = {.status = Status::invalid, .log = error.what(), .worker = "local"}};
    }
  }

  // As much of a build as is the client's.
  std::optional<Outcome> make(const Config& config, const Limit& limit) {
    if (builder_) {
      return builder_->build(config, limit);
    }
    Outcome outcome = unit_outcome([&] { return recipe_->unit(config); });
    outcome.trial.config = config;
    return outcome;
  }

  // On any thread.
  void dispatch(std::int64_t number, Outcome built) {
    const std::shared_ptr<const Artefact> artefact = built.artefact;
    std::unique_lock lock(mutex_);
    sent_[number] = std::move(built);
    Job job{.best = best_, .best_time_s = best_time_s_};
    lock.unlock();
    if (!artefact) {
      session_.answer(number);
      return;
    }
    job.programs = {program_of(*artefact)};
    session_.send(number, std::move(job));
  }

  void crown(const Artefact& artefact, double time_s) {
    Program best = program_of(artefact);
    best.object = session_.share(std::exchange(best.bytes, ""));
    const std::lock_guard lock(mutex_);
    best_ = std::move(best);
    best_time_s_ = time_s;
  }

  void cancel() {
    if (builds_) {
      builds_->cancel();
    }
    session_.call_off();
    pending_ = 0;
    const std::lock_guard lock(mutex_);
    sent_.clear();
  }

  // While no config is pending.
  std::optional<Report> ask(Job job, const Limit& limit, double patience_s = HUGE_VAL) {
    session_.send(session_.reserve(), std::move(job));
    return session_.wait(limit, patience_s);
  }

  Report run_race(std::vector<Program> programs, double time_s, const std::stop_token& stop) {
    Job job{.kind = Job::Kind::race,
            .programs = std::move(programs),
            .race_s = time_s,
            .has_vendor = has_vendor_};
    return job.programs.empty() ? Report() : ask(std::move(job), {stop}, race_patience_s).value_or(Report());
  }

  const Task task_;
  const bool is_profiled_;
  const std::string warning_;
  const std::optional<measure::Recipe> recipe_;
  const measure::RunnerSetup setup_;
  const Needs needs_;
  Session session_;
  std::size_t pending_ = 0;
  double build_s_ = 0; // Of a typical build here.
  double overhead_s_ = 0.05;
  double whole_check_s_ = 0;
  bool has_vendor_ = false;

  std::mutex mutex_; // For these three, which the builders' threads use too.
  std::map<std::int64_t, Outcome> sent_;
  std::optional<Program> best_;
  double best_time_s_ = 0;

  std::optional<measure::Builder> builder_; // Both are empty if the workers build.
  std::optional<HostBuilds> builds_;
};

} // namespace

std::unique_ptr<measure::Device> open_fleet_device(const Booking& booking, const Task& task,
                                                   const measure::DeviceInfo& device,
                                                   const measure::DeviceOptions& options) {
  return std::make_unique<FleetDevice>(booking, task, device, options);
}

std::optional<measure::Rematch> fleet_rematch(const Booking& booking, const Task& task,
                                              const measure::DeviceInfo& device,
                                              const measure::DeviceOptions& options, const Config& config,
                                              const Artefact& earlier, double time_s, bool earlier_first,
                                              const std::stop_token& stop) {
  FleetDevice fleet(booking, task, device, options);
  return fleet.start(time_s * measure::rematch_budget, {stop})
             ? fleet.rematch(config, earlier, time_s, earlier_first, stop)
             : std::nullopt;
}

} // namespace ridgeline::fleet
