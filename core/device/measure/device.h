// Where a study's configs run. A study sees only this interface, so it does not know whether they run here,
// on other machines or in a recording. One thread uses a device, and must outlive it, since its workers die
// with the thread that started them.
#pragma once

#include "core/space/space.h"
#include "core/space/trial/artefact.h"
#include "core/space/trial/trial.h"

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

namespace ridgeline::measure {

// When a device must give up what it is doing: on request, or when now_s() passes the deadline.
struct Limit {
  std::stop_token stop;
  std::optional<double> deadline_s;
  // Asked now and then by a device that has nothing to run on, and so could wait for long. May be empty.
  std::function<bool()> is_called_off;
  // For work that must be finished, and so has no deadline: after this time it takes as few samples as it
  // can.
  std::optional<double> hurry_s;
};

struct Outcome {
  Trial trial;                              // Its number, wall_s and propose_s are left for the study.
  std::shared_ptr<const Artefact> artefact; // Null unless the trial is ok.
  Calibration calibration;
};

struct Race {
  std::vector<Result> results;              // Fastest first. A config that failed this time is left out.
  std::shared_ptr<const Artefact> artefact; // The winner's.
  Calibration calibration;                  // Its samples are the winner's.
  std::map<Config, std::string> wrong;      // Those that have now given a wrong answer, each with its log.
};

class Device {
public:
  virtual ~Device() = default;

  // Starts workers and computes the reference answer, by a method that suits a study of `budget_s`. Gives one
  // sentence on how answers are checked, or nothing at the limit. Throws WorkError.
  virtual std::optional<std::string> start(std::optional<double> budget_s, const Limit& limit) = 0;

  // Measures the peak and the vendor library. Call it once, after `start`. What the limit cuts off is left
  // empty.
  virtual Baseline baseline(const Limit& limit) = 0;

  // On resuming: makes an earlier trial the best so far, which later ones are timed against.
  virtual void adopt(const Trial& best, const Limit& limit) = 0;

  // How many configs it measures at once.
  [[nodiscard]] virtual std::size_t workers() const { return 1; }
  // How many more configs it can take now.
  [[nodiscard]] virtual std::size_t capacity() const = 0;
  virtual void submit(const Config& config) = 0;
  // Waits for a submitted config to end, in any order. Empty if none is pending, or at the limit, which
  // cancels all that are.
  virtual std::optional<Outcome> collect(const Limit& limit) = 0;

  // The least time that a race of so many configs of that speed needs. A study keeps it back from its budget.
  [[nodiscard]] virtual double race_cost_s(std::size_t configs, double time_s) const = 0;
  // Times configs afresh, in turn, for about `time_s`. Give the most promising first, since only those run if
  // time is short. No results if it was stopped.
  virtual Race race(const std::vector<Config>& configs, double time_s, const std::stop_token& stop) = 0;
};

} // namespace ridgeline::measure
