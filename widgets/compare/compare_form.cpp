#include "widgets/compare/compare_form.h"

#include "core/base/error.h"
#include "core/tuner/search/strategies.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/file_choice.h"
#include "widgets/theme/number_edit.h"

#include <QCheckBox>
#include <QGridLayout>
#include <QListWidget>

namespace ridgeline::widgets {

CompareForm::CompareForm()
    : files_(new QListWidget), seeds_(make_edit("Seeds", {}, QString::number(study::ComparePlan().seeds))),
      trials_(make_edit("Trials in a run", {}, QString::number(study::ComparePlan().trials))) {
  files_->setAccessibleName("Recorded spaces");
  files_->setProperty("role", "files");
  files_->setFont(font_for(Text::caption));
  files_->setSelectionMode(QAbstractItemView::ExtendedSelection);
  files_->setTextElideMode(Qt::ElideMiddle);
  files_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  QPushButton* add = make_button("Add…", Button::quiet);
  add->setAccessibleName("Add recorded spaces");
  QPushButton* remove = make_button("Remove", Button::quiet);
  remove->setEnabled(false);

  auto* boxes = new QGridLayout;
  boxes->setSpacing(8);
  for (const search::StrategyEntry& strategy : search::strategies()) {
    auto* box = new QCheckBox(qs(strategy.name));
    box->setToolTip(plain_tip(sentence(strategy.summary)));
    // A grid's first trials say only how the file is ordered.
    box->setChecked(strategy.name != "grid");
    const auto cell = static_cast<int>(strategies_.size());
    boxes->addWidget(box, cell / 3, cell % 3);
    strategies_.push_back(box);
  }
  QHBoxLayout* top = make_row(nullptr, 0, 0);
  top->addWidget(make_label("Recorded spaces", Text::subheading), 1);
  top->addWidget(remove);
  top->addWidget(add);
  QHBoxLayout* numbers = make_row(nullptr, 0, 12);
  numbers->addWidget(make_field("Seeds", seeds_, "Each strategy runs this many times on each space."));
  numbers->addWidget(make_field("Trials in a run", trials_, "Failed configs use budget too."));
  QVBoxLayout* column = make_column(this, 0, 8);
  column->addLayout(top);
  column->addWidget(files_, 1);
  column->addSpacing(8);
  column->addWidget(make_label("Strategies", Text::subheading));
  column->addLayout(boxes);
  column->addSpacing(8);
  column->addLayout(numbers);

  connect(add, &QPushButton::clicked, this, [this] {
    ask_for_files(this, "Add recorded spaces", recorded_kinds,
                  [this](const auto& paths) { add_files(paths); });
  });
  connect(remove, &QPushButton::clicked, this, [this] { qDeleteAll(files_->selectedItems()); });
  connect(files_, &QListWidget::itemSelectionChanged, remove,
          [this, remove] { remove->setEnabled(!files_->selectedItems().isEmpty()); });
}

void CompareForm::add_files(const std::vector<std::filesystem::path>& paths) {
  for (const std::filesystem::path& given : paths) {
    const std::filesystem::path path = absolute(given).lexically_normal();
    if (std::ranges::count(files(), path) == 0) {
      auto* item = new QListWidgetItem(qs(path.filename().string()), files_);
      item->setData(Qt::UserRole, QByteArray::fromStdString(path.string()));
      item->setToolTip(plain_tip(qs(path.string())));
    }
  }
}

void CompareForm::fill(const CompareOrder& order) {
  for (QCheckBox* box : strategies_) {
    if (!order.strategies.empty()) {
      box->setChecked(std::ranges::count(order.strategies, box->text().toStdString()) > 0);
    }
  }
  for (const auto& [edit, number] : {std::pair(seeds_, order.seeds), {trials_, order.trials}}) {
    if (number) {
      edit->setText(QString::number(*number));
    }
  }
}

std::vector<std::filesystem::path> CompareForm::files() const {
  std::vector<std::filesystem::path> paths;
  for (int row = 0; row < files_->count(); ++row) {
    paths.emplace_back(files_->item(row)->data(Qt::UserRole).toByteArray().toStdString());
  }
  return paths;
}

study::ComparePlan CompareForm::read() const {
  study::ComparePlan plan;
  plan.seeds = static_cast<int>(read_whole(seeds_, 1, 10'000).value_or(plan.seeds));
  plan.trials = read_whole(trials_, 1, 1'000'000).value_or(plan.trials);
  for (const QCheckBox* box : strategies_) {
    if (box->isChecked()) {
      plan.contenders.push_back({.strategy = box->text().toStdString()});
    }
  }
  if (files_->count() == 0 || plan.contenders.empty()) {
    throw InputError(files_->count() == 0 ? "add a recorded space: a Kernel Tuner cache or a T4 file"
                                          : "choose at least one strategy");
  }
  return plan;
}

} // namespace ridgeline::widgets
