// Reads traces on another thread, and shows how far it is, with Cancel. It is hidden while it reads nothing.
#pragma once

#include "core/profiler/trace/trace.h"
#include "widgets/state/job.h"

#include <QTimer>
#include <QWidget>

#include <atomic>
#include <filesystem>

class QLabel;
class QProgressBar;

namespace ridgeline::widgets {

class TraceLoader : public QWidget {
public:
  // `ended` hears why a reading gave nothing, which is empty if it was cancelled.
  explicit TraceLoader(std::function<void(const QString&)> ended);
  ~TraceLoader() override;

  // Cancels any earlier reading.
  void read(const std::vector<std::filesystem::path>& paths,
            const std::function<void(const trace::Trace&)>& done);
  void cancel();
  [[nodiscard]] bool busy() const { return job_.busy(); }

private:
  struct Shared {
    std::atomic<double> share = 0;
    std::atomic<bool> cancelled = false;
  };

  std::function<void(const QString&)> ended_;
  QLabel* label_;
  QProgressBar* bar_;
  QTimer timer_;
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  Job job_;
};

// The first file's name, and how many more there are.
[[nodiscard]] QString trace_title(const std::vector<std::filesystem::path>& paths);

} // namespace ridgeline::widgets
