#include "widgets/library/library_view.h"

#include "core/base/units.h"
#include "core/library/store/library.h"
#include "widgets/library/history_chart.h"
#include "widgets/library/offer_card.h"
#include "widgets/library/result_panel.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/file_choice.h"
#include "widgets/theme/table.h"

#include <QHeaderView>
#include <QShortcut>

#include <set>

namespace ridgeline::widgets {
namespace {

constexpr std::array facet_members{&results::Facets::op, &results::Facets::dtype, &results::Facets::device};

// Changes with whatever the rows show. A running study counts once it has ended, so that the library is not
// read again at each trial.
std::size_t digest_of(const std::vector<store::Study>& studies) {
  std::size_t digest = 1;
  for (const store::Study& study : studies) {
    digest = qHashMulti(digest, study.id, is_live(study.state) ? 0 : study.trials,
                        static_cast<int>(study.state), std::hash<std::string>()(study.title));
    for (const std::string& tag : study.tags) {
      digest = qHashMulti(digest, std::hash<std::string>()(tag));
    }
  }
  return digest;
}

QTableView* make_result_table(ResultModel* model) {
  QTableView* table = make_table("Results", 8);
  table->setModel(model);
  QHeaderView* headings = table->horizontalHeader();
  headings->setSortIndicator(-1, Qt::AscendingOrder);
  headings->setSectionsClickable(true);
  table->setSortingEnabled(true);
  for (const auto& [column, widest] : {std::pair(ResultModel::device, "cpu, 8 threads, avx512"),
                                       {ResultModel::gflops, "↓ GFLOPS"},
                                       {ResultModel::time, "0.000 ms"},
                                       {ResultModel::interval, "00.0%"},
                                       {ResultModel::vendor, "↓ vendor"},
                                       {ResultModel::age, "00 min"},
                                       {ResultModel::origin, "recorded, net.log"}}) {
    headings->resizeSection(column, table->fontMetrics().horizontalAdvance(widest) + 20);
  }
  headings->setSectionResizeMode(ResultModel::task, QHeaderView::Stretch);
  return table;
}

} // namespace

LibraryView::LibraryView(Workspace& workspace)
    : workspace_(workspace),
      search_(make_edit("Search the results", {}, "Search by name, shape, tag or file")),
      choices_{make_combo("Operator", {"Any operator"}), make_combo("Type", {"Any type"}),
               make_combo("Device", {"Any device"})},
      count_(make_label({}, Text::body, Tone::muted)), undo_(make_button("Undo delete")),
      model_(new ResultModel(this)), table_(make_result_table(model_)), offer_(new OfferCard(workspace)),
      panel_(new ResultPanel(workspace, [this] { remove(); })) {
  QPushButton* import = make_button("Import…");
  import->setToolTip("Adds TVM's logs, Kernel Tuner caches, T4 files, CSV tables or another library");
  QPushButton* beside = make_button("Side by side");
  count_->setAccessibleName("Count of results");
  search_->setClearButtonEnabled(true);
  QHBoxLayout* top = make_row(nullptr, 0, 8);
  top->addWidget(make_label("Library", Text::title));
  top->addSpacing(4);
  top->addWidget(count_, 1);
  top->addWidget(undo_);
  top->addWidget(beside);
  top->addWidget(import);
  QHBoxLayout* filters = make_row(nullptr, 0, 8);
  filters->addWidget(search_, 1);
  for (QComboBox* combo : choices_) {
    combo->setMinimumWidth(136);
    filters->addWidget(combo);
    connect(combo, &QComboBox::currentIndexChanged, this, &LibraryView::filter);
  }
  QFrame* card = make_frame();
  QVBoxLayout* inside = make_column(card, 8, 8);
  inside->addLayout(filters);
  inside->addWidget(table_);
  inside->addWidget(offer_);
  QVBoxLayout* column = make_column(this, 16, 8);
  column->addLayout(top);
  column->addWidget(card, 1);
  column->addWidget(panel_);
  for (QWidget* widget : std::initializer_list<QWidget*>{undo_, offer_, panel_}) {
    widget->hide();
  }
  setFocusProxy(search_);

  connect(import, &QPushButton::clicked, this, &LibraryView::ask_to_import);
  connect(beside, &QPushButton::clicked, this, [this] { Q_EMIT workspace_.view_wanted("studies"); });
  connect(undo_, &QPushButton::clicked, this, &LibraryView::undo_remove);
  connect(search_, &QLineEdit::textChanged, this, &LibraryView::filter);
  connect(model_, &QAbstractItemModel::modelReset, this, &LibraryView::select, Qt::QueuedConnection);
  connect(table_->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
          &LibraryView::show_selected);
  connect(table_, &QTableView::activated, panel_, &ResultPanel::open);
  connect(new QShortcut(QKeySequence::Delete, table_, nullptr, nullptr, Qt::WidgetShortcut),
          &QShortcut::activated, this, &LibraryView::remove);
  connect(&workspace, &Workspace::studies_changed, this, [this] { read(false); });
  connect(&workspace, &Workspace::results_wanted, this, [this](const QString& words) {
    for (QComboBox* combo : choices_) {
      combo->setCurrentIndex(0);
    }
    search_->setText(words);
    read(true);
  });
  connect(&workspace, &Workspace::library_opened, this, [this] {
    removed_.clear();
    undo_->hide();
  });
}

// A kernel's file may have changed meanwhile.
void LibraryView::showEvent(QShowEvent*) {
  read(true);
}

void LibraryView::read(bool even_if_unchanged) {
  if (!isVisible() ||
      (std::exchange(read_digest_, digest_of(workspace_.studies())) == read_digest_ && !even_if_unchanged)) {
    return;
  }
  reading_.run(
      [path = workspace_.library_path()] {
        return std::make_shared<const std::vector<ResultRow>>(read_results(path));
      },
      [this](const ResultRows& rows) {
        rows_ = rows;
        offer_choices();
        filter();
      },
      [this](const std::string& message) { Q_EMIT workspace_.problem(qs(message)); });
}

void LibraryView::offer_choices() {
  for (std::size_t facet = 0; facet < choices_.size(); ++facet) {
    std::set<std::string> values;
    for (const ResultRow& row : *rows_) {
      values.insert(row.facets.*facet_members[facet]);
    }
    values.erase("");
    QComboBox* combo = choices_[facet];
    const QSignalBlocker quiet(combo);
    const QString chosen = combo->currentText();
    while (combo->count() > 1) {
      combo->removeItem(1);
    }
    for (const std::string& value : values) {
      combo->addItem(qs(value));
    }
    combo->setCurrentIndex(std::max(0, combo->findText(chosen)));
  }
}

void LibraryView::filter() {
  if (!rows_) {
    return;
  }
  const auto chosen = [this](int facet) {
    return choices_[facet]->currentIndex() > 0 ? choices_[facet]->currentText().toStdString() : "";
  };
  model_->show_rows(rows_,
                    {chosen(0), chosen(1), chosen(2), results::search_words(search_->text().toStdString())});
  const int shown = model_->rowCount();
  for (const int column : {ResultModel::gflops, ResultModel::interval, ResultModel::vendor}) {
    // Only so many are looked at, since this runs at each keystroke.
    bool is_empty = shown <= 200;
    for (int row = 0; is_empty && row < shown; ++row) {
      is_empty = model_->index(row, column).data().toString().isEmpty();
    }
    table_->setColumnHidden(column, is_empty);
  }
  count_->setText(qs((shown < std::ssize(*rows_) ? format_count(shown) + " of " : "") +
                     count_of(std::ssize(*rows_), "result")));
  table_->setVisible(shown > 0);
  offer_->setVisible(shown == 0);
  if (shown == 0) {
    offer_->explain(search_->text(), !rows_->empty());
  }
  select();
}

void LibraryView::select() {
  table_->setCurrentIndex(model_->index(std::max(0, model_->row_of(selected_)), 0));
  show_selected();
}

void LibraryView::show_selected() {
  const ResultRow* row = model_->row_at(table_->currentIndex().row());
  panel_->setVisible(row != nullptr);
  if (row != nullptr) {
    selected_ = row->best().id;
    panel_->show_result(*row);
  }
}

ResultPanel* LibraryView::panel() const {
  return panel_->isHidden() ? nullptr : panel_;
}

Chart* LibraryView::chart() {
  return panel() != nullptr ? panel_->history() : nullptr;
}

bool LibraryView::busy() const {
  return reading_.busy() || offer_->busy() || panel_->busy();
}

bool LibraryView::focus_search() {
  search_->setFocus();
  search_->selectAll();
  return true;
}

void LibraryView::ask_to_import() {
  ask_for_files(this, "Import", "Logs, caches, tables and libraries (*.log *.json *.gz *.csv *.tsv *.db)",
                [this](const auto& paths) { workspace_.files().import_files(paths); });
}

void LibraryView::remove() {
  const int at = table_->currentIndex().row();
  const ResultRow* row = model_->row_at(at);
  if (row == nullptr) {
    return;
  }
  std::vector<store::StudyId> ids(row->studies.size());
  std::ranges::transform(row->studies, ids.begin(), &store::Study::id);
  const QString title = qs(row->best().title);
  const ResultRow* next = model_->row_at(at + 1 < model_->rowCount() ? at + 1 : at - 1);
  const store::StudyId next_id = next != nullptr ? next->best().id : 0;
  if (workspace_.remove(ids)) {
    selected_ = next_id;
    removed_.push_back(ids);
    undo_->show();
    Q_EMIT workspace_.remark("Deleted " + title +
                             (ids.size() > 1 ? QString(", with its %1 studies").arg(ids.size()) : ""));
  }
}

void LibraryView::undo_remove() {
  if (!removed_.empty()) {
    workspace_.change([ids = removed_.back()](store::Library& library) { library.restore(ids); });
    selected_ = removed_.back().front();
    removed_.pop_back();
    Q_EMIT workspace_.remark("Restored");
    undo_->setVisible(!removed_.empty());
  }
}

} // namespace ridgeline::widgets
