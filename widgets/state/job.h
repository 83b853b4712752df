// Slow work that runs off the UI thread and comes back as a value. A newer job supersedes the older, whose
// result is dropped, so a form can start one on every keystroke.
#pragma once

#include <QObject>
#include <QThreadPool>

#include <functional>
#include <string>

namespace ridgeline::widgets {

class Job : public QObject {
public:
  using Failed = std::function<void(const std::string& message)>;

  Job();
  // Waits for the work in progress.
  ~Job() override;

  // `work` runs on another thread, so it must capture values only. `done` gets its result on the UI thread,
  // or `failed` the message of what it threw.
  template <typename Work, typename Done>
  void run(Work work, Done done, Failed failed) {
    start([work, done]() -> Finish { return [done, result = work()] { done(result); }; }, std::move(failed));
  }
  void cancel();
  [[nodiscard]] bool busy() const { return busy_; }

private:
  using Finish = std::function<void()>;
  void start(std::function<Finish()> work, Failed failed);

  QThreadPool pool_;
  int latest_ = 0;
  bool busy_ = false;
};

} // namespace ridgeline::widgets
