// Starts studies from the window, one at a time, and steers the study on show. None of its functions waits.
#pragma once

#include "core/library/store/records.h"
#include "widgets/state/job.h"

#include <memory>

namespace ridgeline::network {
struct NetworkPlan;
}
namespace ridgeline::study {
struct StudyPlan;
}

namespace ridgeline::widgets {

class StudyQueue;
class Workspace;

class StudyControl {
public:
  explicit StudyControl(Workspace& workspace);
  ~StudyControl();

  // Queues a new study, and gives the id under which it is listed until it starts.
  store::StudyId start(const study::StudyPlan& plan);
  store::StudyId start_network(const network::NetworkPlan& plan);
  // Whether the queue has work, running or waiting.
  [[nodiscard]] bool busy() const { return !tickets_.empty(); }

  // These act on the study on show, whichever process runs it.
  void pause();
  // Goes on with a paused study, or takes up one that has ended.
  void resume();
  // Also drops what is queued for it. A study that has not started leaves the list.
  void stop();
  // A running study takes these two at once. Any other is resumed for them, in its turn.
  void add_budget(const store::Budget& more);
  // Its trial is picked when it comes.
  void measure(const Config& config);
  // Leads to `problem` if that leaves no valid config. An empty one frees every knob.
  void narrow(const Narrowing& narrowing);
  // Goes back through the narrowings made since the study came on show.
  void undo_narrowing();
  [[nodiscard]] bool can_undo_narrowing() const { return !narrowings_.empty(); }
  // What it has been asked to do, and how much further work is queued for it.
  [[nodiscard]] store::Request request() const { return request_; }
  [[nodiscard]] int sequels() const;

private:
  friend class Workspace;

  struct Queued {
    store::StudyId study = 0; // Negative until a new study starts.
    bool started = false;
  };

  // The workspace calls these when another study comes on show, and before and after it takes in news of that
  // study.
  void reset();
  void hear(store::Request request, const std::vector<Trial>& trials);
  void measure_if_missed();

  void hear_started(std::int64_t ticket, const store::Study& study);
  void hear_ended(std::int64_t ticket, const std::string& error);
  store::StudyId list_queued(std::int64_t ticket, store::Study study);
  void send(store::Request request);
  void send_narrowing(const Narrowing& narrowing);
  void add_sequel(const store::Budget& more, const std::optional<std::string>& config);

  Workspace& workspace_;
  store::Request request_ = store::Request::run;
  std::map<std::int64_t, Queued> tickets_;
  std::optional<Config> awaited_;     // Asked for by hand, and not yet measured.
  bool awaited_in_queue_ = false;     // The running study was asked for it, rather than resumed.
  std::vector<Narrowing> narrowings_; // The earlier ones, oldest first.
  Job narrowing_;
  std::unique_ptr<StudyQueue> queue_;
};

} // namespace ridgeline::widgets
