// Shows a running study on stderr: a bar that redraws itself on a terminal, else a plain line every few
// seconds. It draws only when a trial has just ended, so it never runs during a timed span.
#pragma once

#include "core/network/tune/layer_report.h"

namespace ridgeline::cli {

struct Spent {
  std::int64_t trials = 0;
  double wall_s = 0;
};

class Progress {
public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void start(const store::Study& study);
  void update(const store::Study& study);

private:
  bool terminal_;
  bool drawn_ = false;
  double next_s_ = 0;
  Spent before_; // By a resumed study.
};

// A bar for the whole network, and one for the task whose round it is. Its functions are network::Hooks.
class NetworkProgress {
public:
  NetworkProgress();
  NetworkProgress(const NetworkProgress&) = delete;
  NetworkProgress& operator=(const NetworkProgress&) = delete;
  ~NetworkProgress();

  void start(const store::Study& study, const network::LayerReport& layer_report);
  void update(const store::Study& whole, const network::LayerReport& layer_report, const store::Study& task,
              double share);
  void warn(const std::string& text);

private:
  void erase();

  bool terminal_;
  bool drawn_ = false;
  double next_s_ = 0;
  Spent before_;
};

} // namespace ridgeline::cli
