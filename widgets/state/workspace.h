// All that a view is given: the open library's studies and the selection. `control` starts and steers
// studies, and `files` opens files. None of its functions waits.
#pragma once

#include "widgets/state/ceilings_reader.h"
#include "widgets/state/compare_order.h"
#include "widgets/state/control/file_opener.h"
#include "widgets/state/control/study_control.h"
#include "widgets/state/job.h"
#include "widgets/state/overlay.h"
#include "widgets/state/pacer.h"
#include "widgets/state/selection.h"

#include <filesystem>
#include <memory>

namespace ridgeline {
struct Task;
}
namespace ridgeline::store {
class Library;
}

namespace ridgeline::widgets {

class DeviceList;
class Follower;
struct News;

class Workspace : public QObject {
  Q_OBJECT
public:
  explicit Workspace(const std::filesystem::path& library);
  ~Workspace() override;

  [[nodiscard]] const std::filesystem::path& library_path() const { return path_; }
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
    return listed_ && !files_.busy() && !ceilings_.busy() && !selection_.loading();
  }
  [[nodiscard]] bool listed() const { return listed_; }

  [[nodiscard]] DeviceList& devices() { return *devices_; }
  [[nodiscard]] Selection& selection() { return selection_; }
  void select_study(store::StudyId id);
  // Shows the study of a layer of the network on show, which may have been made for another network.
  void open_layer(store::StudyId id);
  // The network or range that the study on show was opened from, or else was made for. Null if there is none.
  [[nodiscard]] const store::Study* home_study() const;
  // The pacer's turn in which the latest trials came, while it lasts. Work that they lead to holds on to it.
  [[nodiscard]] Turn turn() const { return turn_.lock(); }

  // The studies that Live draws over the one on show, and their lines as far as they have been read.
  [[nodiscard]] const std::vector<store::StudyId>& overlaid() const { return overlaid_; }
  void set_overlaid(std::vector<store::StudyId> ids);
  [[nodiscard]] const std::vector<Overlay>& overlays() const { return overlays_; }

  [[nodiscard]] StudyControl& control() { return control_; }
  [[nodiscard]] const StudyControl& control() const { return control_; }
  [[nodiscard]] FileOpener& files() { return files_; }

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
  friend class CeilingsReader;
  friend class FileOpener;
  friend class StudyControl;

  void follow(const std::filesystem::path& path);
  void refresh();
  void hear(News news);
  void switch_library(const std::filesystem::path& path);
  [[nodiscard]] Job::Failed report();
  void list(const store::Study& study);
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
  FileOpener files_{*this};
  std::unique_ptr<DeviceList> devices_;
  std::unique_ptr<Follower> follower_;
  StudyControl control_{*this};
  CeilingsReader ceilings_{*this}; // Last, so that its measurement stops first.
};

} // namespace ridgeline::widgets

Q_MOC_INCLUDE("core/task/task.h")
