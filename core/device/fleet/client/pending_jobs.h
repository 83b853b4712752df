// A study's unanswered jobs, and what each report means for them. Messages may be lost, late or repeated;
// this is what makes each job end once. It has no connection and no clock, so it needs no server to be
// tested.
#pragma once

#include "core/device/fleet/link/protocol.h"

#include <deque>

namespace ridgeline::fleet {

class PendingJobs {
public:
  // Gives the number of a job that is still to be made.
  [[nodiscard]] std::int64_t reserve();
  // The job as it is to be sent. Null if it has been called off since.
  [[nodiscard]] const Job* enter(std::int64_t number, Job job);
  // Gives the job if it must be sent again.
  [[nodiscard]] const Job* take(Report report);
  // The jobs that a worker was running when it fell silent, if they must be sent again. The queue finds that
  // out too, but only through another worker.
  [[nodiscard]] std::vector<const Job*> lose(const std::string& worker_id);
  // All that have been sent, as new attempts, for a queue that may have lost any of them.
  [[nodiscard]] std::vector<const Job*> retry_all();
  void call_off();

  // In the order that they came. One of the kind `orphaned` is of a job that has been given up, since it
  // kills workers, and its `text` says so.
  [[nodiscard]] std::optional<Report> next_answer();
  [[nodiscard]] bool has_answer() const { return !answers_.empty(); }
  [[nodiscard]] std::int64_t sent() const;
  [[nodiscard]] std::int64_t running() const;

private:
  struct Entry {
    std::optional<Job> job;
    std::string running_on;
    std::string running_id; // Two workers may have one name.
    std::vector<std::string> victims;
    int orphanings = 0;
  };

  std::map<std::int64_t, Entry> open_;
  std::deque<Report> answers_;
  std::int64_t latest_ = 0;
};

} // namespace ridgeline::fleet
