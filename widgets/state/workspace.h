// All that a view is given: the open library's studies, the selection, and the ways to start and steer
// studies. None of its functions waits.
#pragma once

#include "widgets/state/job.h"
#include "widgets/state/overlay.h"
#include "widgets/state/pacer.h"
#include "widgets/state/selection.h"

#include <filesystem>
#include <memory>

namespace ridgeline {
struct Task;
}
namespace ridgeline::study {
struct Plan;
}

namespace ridgeline::widgets {

class Follower;
class StudyQueue;
struct News;

class Workspace : public QObject {
  Q_OBJECT
public:
  explicit Workspace(const std::filesystem::path& library);
  ~Workspace() override;

  [[nodiscard]] const std::filesystem::path& library_path() const { return path_; }
  // Leads to `library_opened`, or to `problem`.
  void open_library(const std::filesystem::path& path);

  // Oldest first: the library's, then those that wait in the queue.
  [[nodiscard]] const std::vector<store::Study>& studies() const { return studies_; }
  // Whether the list, and all the trials of the study on show, have been read.
  [[nodiscard]] bool loaded() const { return listed_ && !selection_.loading(); }
  [[nodiscard]] bool listed() const { return listed_; }

  [[nodiscard]] Selection& selection() { return selection_; }
  void select_study(store::StudyId id);
  // The pacer's turn in which the latest trials came, while it lasts. Work that they lead to holds on to it.
  [[nodiscard]] Turn turn() const { return turn_.lock(); }

  // The studies that Live draws over the one on show, and their lines as far as they have been read.
  [[nodiscard]] const std::vector<store::StudyId>& overlaid() const { return overlaid_; }
  void set_overlaid(std::vector<store::StudyId> ids);
  [[nodiscard]] const std::vector<Overlay>& overlays() const { return overlays_; }

  // Queues a new study, and gives the id under which it is listed until it starts.
  store::StudyId start(const study::Plan& plan);
  // Whether the queue has work, running or waiting.
  [[nodiscard]] bool busy() const { return !tickets_.empty(); }

  // These act on the study on show, whichever process runs it.
  void pause();
  // Goes on with a paused study, or takes up one that has ended.
  void resume();
  // Also drops what is queued for it. A study that has not started leaves the list.
  void stop();
  // These two wait for a running study to end.
  void add_budget(const store::Budget& more);
  void measure(const Config& config);
  // What it has been asked to do, and how much further work is queued for it.
  [[nodiscard]] store::Request request() const { return request_; }
  [[nodiscard]] int sequels() const;

Q_SIGNALS:
  void library_opened();
  void studies_changed();
  void overlays_changed();
  // Anything about the study on show has changed, its request and sequels included.
  void study_changed();

  // Views emit these for the window to act on.
  void view_wanted(const QString& name);
  void study_wanted(qint64 id);
  // Fills in New study, which must have been opened first.
  void draft_wanted(const ridgeline::Task& task);
  void problem(const QString& text);
  // Brief word that something was done.
  void remark(const QString& text);

private:
  struct Queued {
    store::StudyId study = 0; // Negative until a new study starts.
    bool started = false;
    bool picks_trial = false;
  };

  void follow(const std::filesystem::path& path);
  void hear(News news);
  void hear_started(std::int64_t ticket, const store::Study& study);
  void hear_ended(std::int64_t ticket, const std::string& error, std::int64_t last_trial);
  void send(store::Request request);
  void add_sequel(const store::Budget& more, const std::optional<std::string>& config);
  [[nodiscard]] store::Study* find(store::StudyId id);
  void unlist(store::StudyId id);

  std::filesystem::path path_;
  std::vector<store::Study> studies_;
  bool listed_ = false;
  Selection selection_;
  std::weak_ptr<void> turn_;
  std::vector<store::StudyId> overlaid_;
  std::vector<Overlay> overlays_;
  store::Request request_ = store::Request::run;
  std::map<std::int64_t, Queued> tickets_;
  Job opening_;
  std::unique_ptr<Follower> follower_;
  std::unique_ptr<StudyQueue> queue_;
};

} // namespace ridgeline::widgets

Q_MOC_INCLUDE("core/task/task.h")
