// One device of a worker, serving every study of its key. A thread holds the device and runs one job at a
// time, others fetch and build the next ones, and one more keeps the heartbeat, so that a long trial is not
// taken for a dead worker.
#pragma once

#include "core/device/fleet/worker/fair_share.h"
#include "core/device/fleet/worker/workbench.h"

#include <condition_variable>
#include <deque>
#include <list>
#include <thread>

namespace ridgeline::fleet {

using Tell = std::function<void(const std::string&)>;

class Slot {
public:
  Slot(Connection& connection, ObjectCache& objects, Presence self, double replay_share, Tell tell);
  // Hands back the jobs that it holds, and says that it leaves.
  ~Slot();

private:
  struct Guest {
    Announcement study;
    std::unique_ptr<Workbench> bench;
    std::stop_source gone;
    double heard_s = 0;
    std::deque<double> pulls; // When each unanswered one lapses.
    double typical_s = 0;     // Of its jobs here.
    double ran_s = 0;         // When the last of them ended.
    bool is_refused = false;

    [[nodiscard]] Claim claim() const { return {study.user, study.id, study.priority}; }
  };

  struct Held {
    enum class Stage : std::uint8_t { waiting, preparing, ready, running };
    std::shared_ptr<Guest> guest;
    std::string ack; // The subject that answers to the queue.
    std::int64_t number = 0;
    int attempt = 0;
    Stage stage = Stage::waiting;
    Prepared work;
  };

  // Each of these is a thread, or runs on one of a subscription's.
  void hear(const Message& message);
  void receive(const Message& message);
  void keep_time(const std::stop_token& stop);
  void prepare_jobs(const std::stop_token& stop);
  void run_jobs(const std::stop_token& stop);

  // Runs without the lock. Gives the report of what `work` threw, if it did.
  static std::optional<Report> failure_of(const std::function<void()>& work);
  [[nodiscard]] std::optional<Report> run(const Held& held,
                                          const std::vector<std::shared_ptr<Guest>>& others);

  // The rest are called with the lock.
  [[nodiscard]] std::shared_ptr<Held> first_at(Held::Stage stage) const;
  [[nodiscard]] std::shared_ptr<Held> next_to_run();
  [[nodiscard]] int spare_jobs(const Guest& guest) const;
  void pull();
  void send(const Held& held, Report report);
  void finish(const std::shared_ptr<Held>& held, Report report);
  void drop_jobs(const std::shared_ptr<Guest>& guest);
  void dismiss(std::shared_ptr<Guest> guest);
  void beat();

  Connection& connection_;
  ObjectCache& objects_;
  const double replay_share_;
  const Tell tell_;
  const std::string inbox_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  Presence self_;
  std::map<std::string, std::shared_ptr<Guest>> guests_;
  std::list<std::shared_ptr<Held>> held_;
  FairShare shares_;
  double round_trip_s_ = 0;
  std::optional<double> busy_since_s_;
  double busy_s_ = 0;
  struct Tally {
    double time_s;
    double busy_s;
    std::int64_t trials;
  };
  std::deque<Tally> tallies_; // At the last few heartbeats.

  std::vector<Subscription> subscriptions_;
  std::vector<std::jthread> threads_;
};

} // namespace ridgeline::fleet
