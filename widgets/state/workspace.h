// All that a view is given: the open library's studies, the selection, and the ways to start and steer
// studies. None of its functions waits.
#pragma once

#include "widgets/state/compare_order.h"
#include "widgets/state/job.h"
#include "widgets/state/overlay.h"
#include "widgets/state/pacer.h"
#include "widgets/state/selection.h"

#include <filesystem>
#include <memory>
#include <stop_token>

namespace ridgeline {
struct Task;
}
namespace ridgeline::network {
struct NetworkPlan;
}
namespace ridgeline::results {
struct Imported;
}
namespace ridgeline::store {
class Library;
}
namespace ridgeline::study {
struct StudyPlan;
}

namespace ridgeline::widgets {

class DeviceList;
class Follower;
class StudyQueue;
struct News;

class Workspace : public QObject {
  Q_OBJECT
public:
  explicit Workspace(const std::filesystem::path& library);
  ~Workspace() override;

  [[nodiscard]] const std::filesystem::path& library_path() const { return path_; }
  // One library, which takes the place of the open one, or any number of other tuners' results, which are
  // added to it whole. Their content says which. Leads to `library_opened`, `study_wanted` or `problem`.
  void open_files(const std::vector<std::filesystem::path>& paths);
  // Adds them all to the open library, other libraries too. Leads to `study_wanted`, `results_wanted` or
  // `problem`.
  void import_files(const std::vector<std::filesystem::path>& paths);
  // Runs on another thread, in order. What it throws leads to `problem`.
  void change(std::function<void(store::Library&)> command);
  // Deletes them, unless one is running.
  bool remove(const std::vector<store::StudyId>& ids);
  // Opens New study on a task's text.
  void draft(const std::string& task);

  // Oldest first: outlines of the library's, then those that wait in the queue.
  [[nodiscard]] const std::vector<store::Study>& studies() const { return studies_; }
  // With its knobs and settings. It reads one row, which no writer can hold up. Blank if there is none.
  [[nodiscard]] store::Study whole(store::StudyId id);
  // Whether the list, and all the trials of the study on show, have been read.
  [[nodiscard]] bool loaded() const {
    return listed_ && !opening_.busy() && !ceilings_job_.busy() && !selection_.loading();
  }
  [[nodiscard]] bool listed() const { return listed_; }

  [[nodiscard]] DeviceList& devices() { return *devices_; }
  [[nodiscard]] Selection& selection() { return selection_; }
  void select_study(store::StudyId id);
  // Shows the study of a layer of the network on show, which may have been made for another network.
  void open_layer(store::StudyId id);
  // The network that the study on show was opened from, or else was made for. Null if there is none.
  [[nodiscard]] const store::Study* home_network() const;
  // The pacer's turn in which the latest trials came, while it lasts. Work that they lead to holds on to it.
  [[nodiscard]] Turn turn() const { return turn_.lock(); }

  // The studies that Live draws over the one on show, and their lines as far as they have been read.
  [[nodiscard]] const std::vector<store::StudyId>& overlaid() const { return overlaid_; }
  void set_overlaid(std::vector<store::StudyId> ids);
  [[nodiscard]] const std::vector<Overlay>& overlays() const { return overlays_; }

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

Q_SIGNALS:
  void library_opened();
  void recording_opened(const QString& path);
  // Files that are now on one timeline, with a name and a few words for the side list.
  void trace_opened(const QStringList& paths, const QString& title, const QString& summary);
  void studies_changed();
  void overlays_changed();
  // Anything about the study on show has changed, its request and sequels included.
  void study_changed();

  // Views emit these for the window to act on.
  void view_wanted(const QString& name);
  void study_wanted(qint64 id);
  // Fills in New study, which must have been opened first.
  void draft_wanted(const ridgeline::Task& task);
  // Searches the Library view, which must have been opened first.
  void results_wanted(const QString& words);
  void replay_wanted(const QString& path);
  // Opens New study on a kernel's source or a T1 file.
  void kernel_wanted(const QString& path);
  // Opens New study on an ONNX or TFLite file.
  void network_wanted(const QString& path);
  // Opens the files of one trace in Timeline.
  void trace_wanted(const QStringList& paths);
  // Runs a command in Profile a program, which must have been opened first, and then opens its trace if
  // asked.
  void profile_wanted(const QString& command, bool opens_trace);
  void export_wanted();
  // Fills in Compare, which must have been opened first, and runs it if it has files.
  void comparison_wanted(const ridgeline::widgets::CompareOrder& order);
  void problem(const QString& text);
  // Brief word that something was done.
  void remark(const QString& text);

private:
  struct Queued {
    store::StudyId study = 0; // Negative until a new study starts.
    bool started = false;
  };

  void follow(const std::filesystem::path& path);
  void hear(News news);
  void hear_started(std::int64_t ticket, const store::Study& study);
  void hear_ended(std::int64_t ticket, const std::string& error);
  void switch_library(const std::filesystem::path& path);
  void show_import(const results::Imported& imported, const store::Study& first);
  void watch_for_awaited(const std::vector<Trial>& trials);
  void send_narrowing(const Narrowing& narrowing);
  [[nodiscard]] Job::Failed report();
  void read_ceilings();
  void list(const store::Study& study);
  store::StudyId list_queued(std::int64_t ticket, store::Study study);
  void send(store::Request request);
  void add_sequel(const store::Budget& more, const std::optional<std::string>& config);
  [[nodiscard]] store::Study* find(store::StudyId id);
  void unlist(store::StudyId id);
  void forget(const std::function<bool(store::StudyId)>& is_gone);

  std::filesystem::path path_;
  std::vector<store::Study> studies_;
  std::unique_ptr<store::Library> reader_; // For `whole`.
  bool listed_ = false;
  Selection selection_;
  std::pair<store::StudyId, store::StudyId> opened_layer_; // With its network.
  std::weak_ptr<void> turn_;
  std::vector<store::StudyId> overlaid_;
  std::vector<Overlay> overlays_;
  store::Request request_ = store::Request::run;
  std::map<std::int64_t, Queued> tickets_;
  std::optional<Config> awaited_;     // Asked for by hand, and not yet measured.
  bool awaited_in_queue_ = false;     // The running study was asked for it, rather than resumed.
  std::vector<Narrowing> narrowings_; // The earlier ones, oldest first.
  Job opening_;
  Job narrowing_;
  bool has_asked_for_ceilings_ = false; // For the study on show.
  std::stop_source ceilings_stop_;
  Job ceilings_job_;
  std::unique_ptr<DeviceList> devices_;
  std::unique_ptr<Follower> follower_;
  std::unique_ptr<StudyQueue> queue_;
};

} // namespace ridgeline::widgets

Q_MOC_INCLUDE("core/task/task.h")
