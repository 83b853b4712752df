// One study's builders and runner on one device of a worker. It knows nothing of queues.
#pragma once

#include "core/device/fleet/worker/object_cache.h"
#include "core/device/fleet/worker/recorder.h"
#include "core/device/measure/workers/builder.h"
#include "core/device/measure/workers/runner.h"

namespace ridgeline::fleet {

// A job with all that it needs at hand.
struct Prepared {
  Job job;
  std::vector<measure::Outcome> builds; // One for each program.
  std::string best_image;
};

// Its calls give nothing once `stop` is requested. They throw MissingObject, LinkError, and any other
// exception if this worker cannot serve the study.
class Workbench {
public:
  // A replay waits for `replay_share` of each trial's recorded time.
  Workbench(std::string brief, measure::DeviceInfo device, double replay_share, ObjectCache& objects);

  // Several threads may call it at once, and must outlive the workbench, as its builders die with them.
  [[nodiscard]] std::optional<Prepared> prepare(Job job, const std::stop_token& stop);

  // These three are for the one thread that holds the device.
  [[nodiscard]] std::optional<Report> run(const Prepared& prepared, const std::stop_token& stop);
  [[nodiscard]] bool holds_memory() const { return runner_ != nullptr; }
  void free_memory() { runner_.reset(); }

private:
  void read_brief();
  [[nodiscard]] std::optional<measure::Outcome> build(const Program& program, const std::stop_token& stop);
  [[nodiscard]] std::string best_image(const Program& best, const std::stop_token& stop);
  [[nodiscard]] std::optional<std::string> start(const std::stop_token& stop);
  [[nodiscard]] std::optional<Report> measure(const Prepared& prepared, const std::stop_token& stop);
  [[nodiscard]] Report race(const Prepared& prepared, const std::stop_token& stop);

  const std::string brief_object_;
  const measure::DeviceInfo device_;
  const double replay_share_;
  ObjectCache& objects_;

  std::mutex mutex_;
  std::optional<Brief> brief_; // These three are set once, by the first `prepare`.
  measure::Recipe recipe_;
  std::filesystem::path root_;
  std::vector<std::unique_ptr<measure::Builder>> idle_builders_;

  std::mutex best_mutex_;
  std::string best_object_;
  std::string best_image_;

  std::optional<Recorder> recorder_;
  std::unique_ptr<measure::Runner> runner_;
  bool has_baseline_ = false;
  double best_time_s_ = 0; // Of the kernel that the runner times others against; 0 for none.
};

} // namespace ridgeline::fleet
