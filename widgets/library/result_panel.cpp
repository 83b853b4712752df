#include "widgets/library/result_panel.h"

#include "core/base/text.h"
#include "core/results/remeasure.h"
#include "widgets/chart/chart_panel.h"
#include "widgets/library/history_chart.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"

#include <QScrollArea>

namespace ridgeline::widgets {

ResultPanel::ResultPanel(Workspace& workspace, const std::function<void()>& remove)
    : workspace_(workspace), name_(make_edit("Name of the result")),
      tags_(make_edit("Tags", {}, "words to find it by")), facts_(make_paragraph({}, Text::caption)),
      stale_(make_paragraph({}, Text::caption, Tone::bad)),
      config_(make_paragraph({}, Text::code, Tone::plain)),
      here_(make_button("Tune this here", Button::primary)), again_(make_button("Measure again")),
      history_(new HistoryChart) {
  config_->setAccessibleName("Best config");
  stale_->setAccessibleName("Why it is stale");
  QPushButton* show = make_button("Open");
  QPushButton* write = make_button("Export…");
  QPushButton* drop = make_button("Delete", Button::quiet);
  for (QPushButton* button : {here_, again_, show, write, drop}) {
    button->setAccessibleName("Result: " + button->text());
  }
  here_->setToolTip("Opens New study on the same operator and shapes");
  again_->setToolTip("Races its top configs, built afresh, and keeps that as the new result");

  QHBoxLayout* fields = make_row(nullptr, 0, 8);
  fields->addWidget(make_field("Name", name_), 2);
  fields->addWidget(make_field("Tags", tags_), 1);
  auto* page = new QWidget;
  QVBoxLayout* text = make_column(page, 0, 4);
  for (QLabel* label : {stale_, facts_, config_}) {
    text->addWidget(label);
  }
  text->addStretch();
  QHBoxLayout* buttons = make_row(nullptr, 0, 8);
  for (QPushButton* button : {here_, show, again_, write}) {
    buttons->addWidget(button);
  }
  buttons->addStretch();
  buttons->addWidget(drop);
  QFrame* card = make_frame();
  QVBoxLayout* column = make_column(card, 12, 8);
  column->addLayout(fields);
  column->addWidget(make_scroller(page), 1);
  column->addLayout(buttons);
  QHBoxLayout* row = make_row(this, 0, 8);
  row->addWidget(card, 3);
  row->addWidget(make_chart_panel(history_, workspace, {make_label("History", Text::subheading)}), 2);
  setFixedHeight(232);

  connect(name_, &QLineEdit::editingFinished, this, &ResultPanel::save_name);
  connect(tags_, &QLineEdit::editingFinished, this, &ResultPanel::save_tags);
  connect(show, &QPushButton::clicked, this, &ResultPanel::open);
  connect(again_, &QPushButton::clicked, this, &ResultPanel::remeasure);
  connect(drop, &QPushButton::clicked, this, remove);
  connect(here_, &QPushButton::clicked, this, [this] { workspace_.draft(study_.workload); });
  connect(write, &QPushButton::clicked, this, [this] {
    open();
    Q_EMIT workspace_.export_wanted();
  });
}

void ResultPanel::show_result(const ResultRow& row) {
  const bool is_same = row.best().id == study_.id;
  if (!is_same) {
    save_name();
    save_tags();
  }
  study_ = row.best();
  // What is being typed outlasts a refresh.
  for (const auto& [edit, text] : {std::pair(name_, study_.title), {tags_, join(study_.tags, " ")}}) {
    if (!is_same || !edit->isModified()) {
      edit->setText(qs(text));
      edit->setCursorPosition(0);
    }
  }
  const store::Study whole = workspace_.whole(study_.id);
  config_->setText(whole.best && !whole.has_parts()
                       ? qs(to_string(whole.knobs, whole.best->config)).replace(',', "  ")
                       : "");
  std::vector<std::string> facts{"#" + std::to_string(study_.id),
                                 study_.recorded ? study_.workload : study_.task,
                                 count_of(study_.trials, "trial"), study_.toolchain,
                                 study_.vendor_ratio() ? "compared to " + study_.baseline.vendor : ""};
  std::erase(facts, "");
  facts_->setText(qs(join(facts, " · ")));
  show_text(stale_, row.stale.empty() ? "" : qs("Stale: " + row.stale + "."));
  here_->setVisible(!study_.workload.empty());
  again_->setVisible(has_kernels(study_.kind()));
  history_->show_studies(row.studies);
}

void ResultPanel::save_name() {
  if (name_->isModified()) {
    name_->setModified(false);
    workspace_.change([id = study_.id, name = name_->text().toStdString()](store::Library& library) {
      library.rename(id, name);
    });
  }
}

void ResultPanel::save_tags() {
  if (tags_->isModified()) {
    tags_->setModified(false);
    std::vector<std::string> tags = split(tags_->text().replace(',', ' ').simplified().toStdString(), ' ');
    std::erase(tags, "");
    workspace_.change([id = study_.id, tags](store::Library& library) { library.set_tags(id, tags); });
  }
}

void ResultPanel::open() {
  Q_EMIT workspace_.study_wanted(study_.id);
}

void ResultPanel::edit_name() {
  name_->setFocus();
  name_->selectAll();
}

void ResultPanel::edit_tags() {
  tags_->setFocus();
  tags_->end(false);
}

void ResultPanel::remeasure() {
  planning_.run(
      [path = workspace_.library_path(), id = study_.id] {
        store::Library library(path);
        return results::remeasure_plan(library, library.study(id));
      },
      [this](const study::StudyPlan& plan) {
        workspace_.control().start(plan);
        Q_EMIT workspace_.remark(qs("Racing " + count_of(std::ssize(plan.entrants), "config")));
      },
      [this](const std::string& message) { Q_EMIT workspace_.problem(qs(message)); });
}

} // namespace ridgeline::widgets
