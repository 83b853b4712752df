// One study's use of a fleet: its queue, its objects, and the workers that serve it. A thread of its own
// announces the study and fixes the queue after any break, so that the study's thread only sends and waits.
#pragma once

#include "core/device/fleet/client/event_buffer_writer.h"
#include "core/device/fleet/client/fleet.h"
#include "core/device/fleet/client/pending_jobs.h"
#include "core/device/fleet/client/status.h"

#include <cmath>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

namespace ridgeline::fleet {

struct Booking {
  Credentials credentials;
  Options options;
  Pool pool; // As it was a moment ago.
};

// Any thread may call it, but only one may wait.
class Session {
public:
  // Throws InputError if no worker meets the needs, and LinkError.
  Session(const Booking& booking, const std::string& title, const Needs& needs);
  ~Session();

  // Both give an object's name. Whatever does not arrive now is sent again when a worker asks.
  [[nodiscard]] std::string share(std::string bytes);
  [[nodiscard]] std::string share_file(const std::filesystem::path& path);
  // Workers hear of the study from now on. Throws LinkError.
  void open(const std::string& brief);

  [[nodiscard]] std::int64_t reserve();
  void send(std::int64_t number, Job job);
  // Ends a reserved job that no worker need see.
  void answer(std::int64_t number);
  // The next answer, as PendingJobs gives it. Empty at the limit, which calls off every job. Throws
  // WorkError if no worker can serve the study, or there has been none for `patience_s`, or for the user's
  // limit.
  [[nodiscard]] std::optional<Report> wait(const measure::Limit& limit, double patience_s = HUGE_VAL);
  void call_off();

  [[nodiscard]] std::size_t workers() const;
  // How many jobs keep every worker busy, if making one takes `making_s`.
  [[nodiscard]] std::size_t window(double making_s) const;
  [[nodiscard]] double round_trip_s() const { return round_trip_s_; }

private:
  struct Member {
    std::string name;
    double heard_s = 0;
    int depth = 1;
  };
  using Opener = std::function<std::unique_ptr<std::istream>()>;

  std::string share(const Opener& open);
  void drop_silent_members();
  void hear(const Message& message);
  void receive(const Message& message);
  [[nodiscard]] std::string receipts_subject() const;
  void read_receipt(const Message& message);
  void keep_up(const std::stop_token& stop);
  void fix(std::unique_lock<std::mutex>& lock);
  void renew_queue(std::unique_lock<std::mutex>& lock);

  // These are called with the lock.
  void publish(const Job& job);
  void announce();
  void admit(const Presence& worker);
  // Gives whether to go on waiting.
  bool bear_absence(const measure::Limit& limit, double patience_s);

  const Options options_;
  Connection connection_;
  const double round_trip_s_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::condition_variable_any needs_mending_;
  Announcement study_;
  PendingJobs pending_jobs_;
  EventBufferWriter event_buffer_;
  std::map<std::string, Opener> objects_;
  std::map<std::string, Member> members_; // By id: those that can serve the study.
  std::set<std::string> refusers_;
  std::set<std::string> models_;
  std::string refusal_;               // The latest.
  std::vector<std::string> warnings_; // For the waiting thread to pass on.
  std::string fault_;                 // What ends the study.
  double typical_s_ = 0;              // For which a trial holds a device.
  double reported_s_ = 0;
  double looked_s_ = 0; // For silent members.
  double deaf_s_ = 0;   // When it was last unable to hear them.
  std::optional<double> alone_since_s_;
  std::optional<double> refused_since_s_; // That the server has stored no job.
  bool has_told_ = false;
  std::uint64_t breaks_ = 0;
  int queues_ = 0;
  bool is_stale_ = false; // The queue must give way to a new one, which gets every unanswered job.
  bool is_missing_ = false;
  int resendings_ = 0; // Of the objects, since the last answer.
  int empty_looks_ = 0;

  std::vector<Subscription> subscriptions_;
  std::jthread upkeep_;
};

} // namespace ridgeline::fleet
