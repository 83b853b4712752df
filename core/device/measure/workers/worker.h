// A device's handle on one worker process. The process starts on first use, and again after it has died.
#pragma once

#include "core/base/process.h"
#include "core/device/measure/device.h"
#include "core/device/measure/workers/messages.h"

namespace ridgeline::measure {

struct Reply {
  enum class Kind : std::uint8_t { done, failed, timed_out, died };
  Kind kind = Kind::done;
  std::string body; // The message if done, and else the cause.
};

class Worker {
public:
  Worker(std::string program, std::vector<std::string> environment = {})
      : program_(std::move(program)), environment_(std::move(environment)) {}

  // False before the first request, and once the process has gone. Ask only between requests.
  [[nodiscard]] bool is_up();
  // A worker times itself out. One that has not answered after `patience_s` is frozen, and is killed.
  void send(Verb verb, std::string_view body, double patience_s);
  [[nodiscard]] bool is_busy() const { return busy_; }
  // Call it once `wait_for_any` has chosen this worker.
  [[nodiscard]] Reply receive();
  void kill();
  // Lets an idle worker exit by itself, and kills it if it does not do so soon.
  void retire();

  // Sends and waits. At the limit it kills the worker, and gives nothing.
  [[nodiscard]] std::optional<Reply> ask(Verb verb, std::string_view body, double patience_s,
                                         const Limit& limit);

  // A busy worker whose reply is ready; null at the limit.
  [[nodiscard]] static Worker* wait_for_any(const std::vector<Worker*>& workers, const Limit& limit);

private:
  void start();
  [[nodiscard]] bool is_readable() const;

  std::string program_;
  std::vector<std::string> environment_;
  std::unique_ptr<MemoryFile> log_;
  Descriptor socket_;
  std::unique_ptr<Process> process_;
  bool busy_ = false;
  double frozen_at_s_ = 0;
};

[[nodiscard]] bool reached(const Limit& limit);

} // namespace ridgeline::measure
