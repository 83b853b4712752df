#include "widgets/timeline/trace_loader.h"

#include "core/base/error.h"
#include "core/profiler/importers/traces.h"
#include "widgets/theme/controls.h"

#include <QProgressBar>

namespace ridgeline::widgets {

QString trace_title(const std::vector<std::filesystem::path>& paths) {
  return qs(paths.front().filename().string()) +
         (paths.size() > 1 ? QString(" and %1 more").arg(paths.size() - 1) : QString());
}

TraceLoader::TraceLoader(std::function<void(const QString&)> ended)
    : ended_(std::move(ended)), label_(make_elided(Text::body)), bar_(new QProgressBar) {
  bar_->setAccessibleName("Progress of reading");
  bar_->setTextVisible(false);
  QPushButton* stop = make_button("Cancel");
  QHBoxLayout* row = make_row(this, 0, 16);
  row->addWidget(label_);
  row->addWidget(bar_, 1);
  row->addWidget(stop);
  hide();
  connect(stop, &QPushButton::clicked, this, [this] {
    cancel();
    ended_({});
  });
  connect(&timer_, &QTimer::timeout, this, [this] { bar_->setValue(qRound(100 * shared_->share)); });
}

TraceLoader::~TraceLoader() {
  shared_->cancelled = true;
}

void TraceLoader::cancel() {
  shared_->cancelled = true;
  job_.cancel();
  timer_.stop();
  hide();
}

void TraceLoader::read(const std::vector<std::filesystem::path>& paths,
                       const std::function<void(const trace::Trace&)>& done) {
  cancel();
  shared_ = std::make_shared<Shared>();
  label_->setText("Reading " + trace_title(paths) + "…");
  bar_->setValue(0);
  timer_.start(100);
  show();
  job_.run(
      [paths, shared = shared_] {
        return importers::read_traces(paths, [&](double share) {
          shared->share = share;
          if (shared->cancelled) {
            throw WorkError("cancelled");
          }
        });
      },
      [this, done](const trace::Trace& trace) {
        cancel();
        done(trace);
      },
      [this](const std::string& message) {
        cancel();
        ended_(sentence(message));
      });
}

} // namespace ridgeline::widgets
