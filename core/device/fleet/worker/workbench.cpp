#include "core/device/fleet/worker/workbench.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/device/measure/workers/steps.h"

namespace ridgeline::fleet {
namespace {

// Points the set-up at this machine's copies of the client's files.
void move_paths(measure::RunnerSetup& setup, const std::filesystem::path& root) {
  if (setup.test_data) {
    for (Buffer& buffer : setup.test_data->buffers) {
      for (std::string* path : {&buffer.file.path, &buffer.expected.path}) {
        *path = path->empty() ? "" : mirrored(root, *path).string();
      }
    }
    return;
  }
  std::vector<std::string> words = shell_split(setup.task);
  for (std::string& word : words) {
    word = shell_quote(word.starts_with(matrix_word)
                           ? "matrix=" + mirrored(root, word.substr(word.find('=') + 1)).string()
                           : word);
  }
  setup.task = join(words, " ");
}

std::optional<Report> replay(const Trial& recorded, double share, const std::stop_token& stop) {
  const Phases& phases = recorded.phases;
  return sleep_for(share * (phases.build_s + phases.check_s + phases.measure_s), stop)
             ? std::optional(Report{.trial = recorded})
             : std::nullopt;
}

} // namespace

Workbench::Workbench(std::string brief, measure::DeviceInfo device, double replay_share, ObjectCache& objects)
    : brief_object_(std::move(brief)), device_(std::move(device)), replay_share_(replay_share),
      objects_(objects) {}

void Workbench::read_brief() {
  const std::lock_guard lock(mutex_);
  if (brief_) {
    return;
  }
  auto brief = measure::wire::decode<Brief>(objects_.read(brief_object_));
  root_ = objects_.recreate_tree(brief.files);
  move_paths(brief.setup, root_);
  brief.setup.device = device_.name;
  brief.setup.target.gpu = device_.target.gpu;
  recipe_ = {.reference_name = brief.setup.reference_name,
             .place = brief.place,
             .constants = brief.constants,
             .largest_buffer_bytes = brief.largest_buffer_bytes,
             .may_launch = brief.may_launch};
  brief_ = std::move(brief);
}

std::optional<measure::Outcome> Workbench::build(const Program& program, const std::stop_token& stop) {
  std::string bytes = program.object.empty() ? program.bytes : objects_.read(program.object);
  if (!program.is_unit) {
    return measure::Outcome{.artefact = std::make_shared<Artefact>(Artefact{.image = std::move(bytes)})};
  }
  auto unit = measure::wire::decode<Unit>(bytes);
  // A folder that brought no header may be one of this machine's own, such as a toolkit's.
  for (std::string& flag : unit.flags) {
    if (std::error_code ignored; flag.starts_with("-I") && std::filesystem::exists(root_, ignored)) {
      const std::filesystem::path folder = mirrored(root_, flag.substr(2));
      if (!std::filesystem::exists(flag.substr(2), ignored) || std::filesystem::exists(folder, ignored)) {
        std::filesystem::create_directories(folder, ignored);
        flag = "-I" + folder.string();
      }
    }
  }
  std::unique_lock lock(mutex_);
  if (idle_builders_.empty()) {
    idle_builders_.push_back(std::make_unique<measure::Builder>(
        measure::BuildRequest{.target = brief_->setup.target,
                              .timeout_s = brief_->setup.timing.build_timeout_s,
                              .takes_turns = device_.is_host(),
                              .device = device_.name},
        recipe_));
  }
  std::unique_ptr<measure::Builder> builder = std::move(idle_builders_.back());
  idle_builders_.pop_back();
  lock.unlock();
  std::optional<measure::Outcome> outcome = builder->build_unit(unit, {stop});
  lock.lock();
  idle_builders_.push_back(std::move(builder));
  return outcome;
}

// Empty if it does not build here.
std::string Workbench::best_image(const Program& best, const std::stop_token& stop) {
  const std::lock_guard lock(best_mutex_);
  if (best.object != best_object_) {
    const std::optional<measure::Outcome> built = build(best, stop);
    best_image_ = built && built->artefact ? built->artefact->image : "";
    best_object_ = best.object;
  }
  return best_image_;
}

std::optional<Prepared> Workbench::prepare(Job job, const std::stop_token& stop) {
  Prepared prepared{.job = std::move(job)};
  if (prepared.job.kind == Job::Kind::replay) {
    return prepared;
  }
  read_brief();
  for (const Program& program : prepared.job.programs) {
    std::optional<measure::Outcome> built = build(program, stop);
    if (!built) {
      return std::nullopt;
    }
    prepared.builds.push_back(std::move(*built));
  }
  prepared.best_image = prepared.job.best ? best_image(*prepared.job.best, stop) : "";
  return prepared;
}

std::optional<std::string> Workbench::start(const std::stop_token& stop) {
  if (!runner_) {
    measure::RunnerSetup setup = brief_->setup;
    if (brief_->reference) {
      const std::optional<measure::Outcome> built = build(*brief_->reference, stop);
      if (!built) {
        return std::nullopt;
      }
      setup.reference_image = measure::reference_image(*built, recipe_);
    }
    runner_ = std::make_unique<measure::Runner>(std::move(setup), brief_->is_profiled
                                                                      ? recorder_.emplace().environment()
                                                                      : std::vector<std::string>());
    has_baseline_ = false;
    best_time_s_ = 0;
  }
  return runner_->start({stop});
}

std::optional<Report> Workbench::measure(const Prepared& prepared, const std::stop_token& stop) {
  const measure::Outcome& built = prepared.builds.at(0);
  if (!prepared.best_image.empty() && (best_time_s_ == 0 || prepared.job.best_time_s < best_time_s_)) {
    best_time_s_ = prepared.job.best_time_s;
    runner_->adopt({prepared.best_image, best_time_s_}, {stop});
  }
  std::optional<measure::Measurement> measured = runner_->measure(built.artefact->image, {stop});
  if (!measured) {
    return std::nullopt;
  }
  Report report{.trial = built.trial, .calibration = measured->calibration};
  if (measured->is_best) {
    best_time_s_ = measured->time_s;
  }
  measure::add_measurement(report.trial, std::move(*measured));
  if (recorder_) {
    runner_.reset();
    report.event_buffer = recorder_->pieces();
  }
  return report;
}

Report Workbench::race(const Prepared& prepared, const std::stop_token& stop) {
  if (prepared.job.has_vendor && !std::exchange(has_baseline_, true)) {
    static_cast<void>(runner_->baseline({stop}));
  }
  measure::RaceRequest request{.end_s = now_s() + prepared.job.race_s};
  std::vector<std::size_t> entrants;
  for (std::size_t i = 0; i < prepared.builds.size(); ++i) {
    if (prepared.builds[i].artefact) {
      request.images.push_back(prepared.builds[i].artefact->image);
      entrants.push_back(i);
    }
  }
  Report report;
  if (const auto reply = entrants.empty() ? std::nullopt : runner_->race(request, stop)) {
    report.race = *reply;
    for (measure::Placing& placing : report.race.placings) {
      placing.image = entrants.at(placing.image);
    }
    for (measure::Rejection& rejection : report.race.rejections) {
      rejection.image = entrants.at(rejection.image);
    }
  }
  return report;
}

std::optional<Report> Workbench::run(const Prepared& prepared, const std::stop_token& stop) {
  const Job::Kind kind = prepared.job.kind;
  if (kind == Job::Kind::replay) {
    return replay(prepared.job.recorded, replay_share_, stop);
  }
  if (kind == Job::Kind::measure && !prepared.builds.at(0).artefact) {
    return Report{.trial = prepared.builds[0].trial};
  }
  const std::optional<std::string> check = start(stop);
  if (!check) {
    return std::nullopt;
  }
  switch (kind) {
  case Job::Kind::measure:
    return measure(prepared, stop);
  case Job::Kind::race:
    return race(prepared, stop);
  case Job::Kind::baseline:
    has_baseline_ = true;
    return Report{.baseline = runner_->baseline({stop})};
  default:
    return Report{.text = *check};
  }
}

} // namespace ridgeline::fleet
