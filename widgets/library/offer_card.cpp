#include "widgets/library/offer_card.h"

#include "core/results/nearest.h"
#include "widgets/state/device_list.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"

namespace ridgeline::widgets {

OfferCard::OfferCard(Workspace& workspace)
    : workspace_(workspace), text_(make_paragraph()), config_(make_paragraph({}, Text::code, Tone::plain)),
      tune_(make_button("Tune it", Button::primary)), measure_(make_button("Measure this config")) {
  text_->setAccessibleName("Why there is no result");
  config_->setAccessibleName("Untested config");
  QHBoxLayout* buttons = make_row(nullptr, 0, 8);
  buttons->addWidget(tune_);
  buttons->addWidget(measure_);
  buttons->addStretch();
  QVBoxLayout* column = make_column(this, 16, 12);
  column->addWidget(text_);
  column->addWidget(config_);
  column->addLayout(buttons);
  column->addStretch();
  connect(tune_, &QPushButton::clicked, this, [this] { workspace_.draft(task_); });
  connect(measure_, &QPushButton::clicked, this, [this] {
    Q_EMIT workspace_.study_wanted(
        workspace_.control().start({.task = parse_task_text(task_),
                                    .device = workspace_.devices().preferred().name,
                                    .config = offered_}));
  });
}

void OfferCard::explain(const QString& search, bool has_results) {
  text_->setText(
      has_results
          ? "No result matches. Type a whole task, such as matmul m=640 n=640 k=640, to get the config of "
            "the nearest one."
          : "The best config for each task and device shows here. Start a study, or drop a TVM log, a "
            "Kernel Tuner cache or a CSV table on the window.");
  for (QWidget* widget : std::initializer_list<QWidget*>{config_, tune_, measure_}) {
    widget->hide();
  }
  looking_.run(
      [path = workspace_.library_path(), words = search.toStdString(),
       device = workspace_.devices().preferred().name] {
        const study::StudyPlan plan{.task = parse_task_text(words), .device = device};
        store::Library library(path);
        return std::pair(plan.task, results::nearest_config(library, plan));
      },
      [this](const std::pair<Task, std::optional<results::Offer>>& found) {
        const auto& [task, offer] = found;
        task_ = task.text;
        offered_ = offer ? to_string(offer->knobs, offer->config) : "";
        text_->setText(qs("No result matches " + task.title + "." +
                          (offer ? " This is the best config of " + offer->from.title +
                                       ", fitted to its shape. It is untested."
                                 : "")));
        show_text(config_, qs(offered_).replace(',', "  "));
        tune_->show();
        measure_->setVisible(offer.has_value());
      },
      // Most searches are no task.
      [](const std::string&) {});
}

} // namespace ridgeline::widgets
