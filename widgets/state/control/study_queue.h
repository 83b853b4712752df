// Runs the studies that the window starts or resumes, one at a time, on a thread of its own. Their progress
// reaches the window through the library, as any other study's does.
#pragma once

#include "core/network/tune/tuning.h"

#include <QObject>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace ridgeline::widgets {

class StudyQueue : public QObject {
public:
  using Ticket = std::int64_t; // From 1.

  // More work for a stored study. It waits for the study to end, wherever that is running.
  struct Sequel {
    store::StudyId study = 0;
    store::Budget more;
    std::optional<std::string> config;
  };
  using Work = std::variant<study::StudyPlan, network::NetworkPlan, Sequel>;

  struct Ending {
    std::string error; // Why it could not run.
  };

  // Both are called on this object's thread.
  struct Listeners {
    std::function<void(Ticket, const store::Study&)> started;
    std::function<void(Ticket, const Ending&)> ended;
  };

  // Destroying the queue ends the running study at once, with its trials saved.
  explicit StudyQueue(Listeners listeners);

  Ticket add(const std::filesystem::path& library, Work work);
  // Drops the work if it is waiting, and ends it at once if it is running.
  void cancel(Ticket ticket);

private:
  struct Entry {
    Ticket ticket = 0;
    std::filesystem::path library;
    Work work;
    std::stop_source stop;
  };

  void serve(const std::stop_token& stop);
  Ending run(const Entry& entry);

  Listeners listeners_;
  Ticket last_ticket_ = 0;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<Entry> entries_; // The first is the one running.
  std::jthread thread_;
};

} // namespace ridgeline::widgets
