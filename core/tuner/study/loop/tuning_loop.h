// The loop that every running study is in, whether it tunes one task or a whole network. It keeps the study's
// clock, obeys what other processes ask through the library, and stores how the study ended. A subclass says
// what one step is: a trial for a task, or a round of one layer's study for a network.
#pragma once

#include "core/library/store/library.h"

#include <stop_token>

namespace ridgeline::study {

struct Ending {
  store::State state = store::State::done;
  std::string message;

  [[nodiscard]] static Ending stopped() { return {store::State::stopped, "stopped on request"}; }
  [[nodiscard]] static Ending out_of_time() { return {store::State::done, "the time budget is spent"}; }
  [[nodiscard]] static Ending out_of_trials() { return {store::State::done, "the trial budget is spent"}; }
};

class TuningLoop {
public:
  TuningLoop(const TuningLoop&) = delete;
  TuningLoop& operator=(const TuningLoop&) = delete;
  // Releases the study if an exception has kept it from ending.
  virtual ~TuningLoop();

  // Gives the study as it ended. A WorkError ends it as failed.
  store::Study run();

protected:
  // The study is in the library, claimed, and has the budget for all its runs together. `began_s` is now_s()
  // when the command began.
  TuningLoop(store::Library& library, store::Study study, double began_s, std::stop_token stop);

  // The whole run: whatever comes before `search`, that, and the final timing.
  virtual Ending tune() = 0;
  [[nodiscard]] virtual std::optional<Ending> reason_to_end() const = 0;
  // Gives an ending if there is nothing more to do.
  virtual std::optional<Ending> step(const store::Steering& steering) = 0;
  // While trials are under way, a pause waits for them, and `step` must start no more.
  [[nodiscard]] virtual bool has_work_under_way() const { return false; }
  virtual void write() { library_.update(study_); }

  // Takes steps until the budget is spent or a stop is asked for.
  Ending search();
  // Adds what `steer` has given to the study's limits. False if it has given nothing.
  bool take_budget(const store::Steering& steering);
  void save();
  // The time spent in all the study's runs, without pauses.
  [[nodiscard]] double wall_s() const;
  // The value of now_s() at which `wall_s` will be this.
  [[nodiscard]] double clock_at(double wall_s) const { return origin_s_ + wall_s; }
  [[nodiscard]] bool is_asked_to_stop() const;

  store::Library& library_;
  store::Study study_;
  const double spent_before_s_; // In earlier runs.

private:
  void pause();

  const std::stop_token stop_;
  double origin_s_;
  bool has_ended_ = false;
};

} // namespace ridgeline::study
