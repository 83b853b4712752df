// Shows a running study on stderr: a bar that redraws itself on a terminal, else a plain line every few
// seconds. It draws only when a trial has just ended, so it never runs during a timed span.
#pragma once

#include "core/store/records.h"

namespace ridgeline::cli {

class Progress {
public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void start(const store::Study& study);
  void update(const store::Study& study);

private:
  [[nodiscard]] std::optional<double> share_done(const store::Study& study) const;
  void draw(const store::Study& study);

  bool terminal_;
  bool colour_;
  bool drawn_ = false;
  double next_s_ = 0;
  // What a resumed study had already spent.
  std::int64_t trials_before_ = 0;
  double wall_before_s_ = 0;
};

} // namespace ridgeline::cli
