// The life of a worker process: it answers requests on descriptor 3 until its parent goes.
#pragma once

#include "core/device/measure/workers/messages.h"

#include <functional>

namespace ridgeline::measure {

// Gives the exit status. What `answer` throws goes back as a failed reply.
int serve(const std::function<std::string(Verb verb, std::string_view body)>& answer);

class Harness;

// The workers' main functions.
int serve_builds();
int serve_compiles();
int serve_runs(std::unique_ptr<Harness> (*make_harness)(const RunnerSetup&));

// Ends this process with SIGALRM unless it is destroyed in time. Nothing less can stop a kernel that loops
// for ever.
class Timeout {
public:
  explicit Timeout(double time_s);
  Timeout(const Timeout&) = delete;
  Timeout& operator=(const Timeout&) = delete;
  ~Timeout();
};

} // namespace ridgeline::measure
