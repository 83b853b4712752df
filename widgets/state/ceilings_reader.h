// Reads the memory's ceilings for a memory-bound study on show, once, and gives them to the selection.
#pragma once

#include "widgets/state/job.h"

#include <stop_token>

namespace ridgeline::widgets {

class Workspace;

class CeilingsReader {
public:
  explicit CeilingsReader(Workspace& workspace) : workspace_(workspace) {}
  ~CeilingsReader() { stop_.request_stop(); }

  void read_if_needed();
  // Another study is on show.
  void reset();
  [[nodiscard]] bool busy() const { return job_.busy(); }

private:
  Workspace& workspace_;
  bool has_asked_ = false;
  std::stop_source stop_;
  Job job_;
};

} // namespace ridgeline::widgets
