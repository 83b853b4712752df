// Another study's best-so-far line, to draw over the one on show.
#pragma once

#include "core/library/store/records.h"

namespace ridgeline::widgets {

struct Overlay {
  // A trial that was the best so far when it ended.
  struct Record {
    std::int64_t number = 0;
    double wall_s = 0;
    double time_s = 0; // Its cost.
  };

  store::Study study;
  std::vector<Record> records;
  Record last; // The last trial read, whatever its result.

  void add(const Trial& trial) {
    last = {trial.number, trial.wall_s, trial.cost()};
    if (trial.status == Status::ok && (records.empty() || trial.cost() < records.back().time_s)) {
      records.push_back(last);
    }
  }
};

} // namespace ridgeline::widgets
