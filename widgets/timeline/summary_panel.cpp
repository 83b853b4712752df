#include "widgets/timeline/summary_panel.h"

#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/inline_choice.h"
#include "widgets/theme/table.h"

#include <QCheckBox>
#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>

namespace ridgeline::widgets {
namespace {

QString report_title(const trace::ReportKind& kind) {
  static const std::map<std::string, QString> titles{{"kernels", "Kernels"},
                                                     {"api", "API calls"},
                                                     {"memory", "Copies and memsets"},
                                                     {"nvtx", "NVTX ranges"},
                                                     {"nvtx-gpu", "NVTX ranges on the GPU"},
                                                     {"spans", "All spans"},
                                                     {"os", "OS calls"},
                                                     {"gpu", "GPU busy and idle"},
                                                     {"gaps", "Longest GPU gaps"}};
  const auto found = titles.find(kind.name);
  return found == titles.end() ? qs(kind.name) : found->second;
}

} // namespace

SummaryPanel::SummaryPanel(Workspace& workspace, Listeners listeners)
    : listeners_(std::move(listeners)), kind_(new InlineChoice("Report")),
      scope_(make_elided(Text::caption, Tone::muted)), short_names_(new QCheckBox("Short names")),
      model_(new ReportModel(this)), table_(make_table("Summary", 8)),
      empty_(make_label({}, Text::body, Tone::muted)) {
  setProperty("role", "panel");
  for (const trace::ReportKind& kind : trace::report_kinds()) {
    kind_->addItem(report_title(kind), qs(kind.name));
    kind_->setItemData(kind_->count() - 1, qs(kind.summary), Qt::ToolTipRole);
  }
  scope_->setAccessibleName("Scope of the summary");
  scope_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  short_names_->setChecked(true);
  short_names_->setFont(font_for(Text::caption));
  short_names_->setToolTip("Kernels without namespaces, template arguments and parameters");
  table_->setModel(model_);
  table_->horizontalHeader()->setSectionsClickable(true);
  table_->horizontalHeader()->setSortIndicator(-1, Qt::DescendingOrder);
  table_->horizontalHeader()->setResizeContentsPrecision(50);
  table_->setSortingEnabled(true);
  empty_->setAlignment(Qt::AlignCenter);
  QPushButton* copy = make_button("Copy", Button::quiet);
  copy->setAccessibleName("Copy the summary as CSV");

  QHBoxLayout* top = make_row(nullptr, 0, 8);
  top->setContentsMargins(8, 0, 0, 0);
  top->addWidget(kind_);
  top->addWidget(scope_, 1);
  top->addWidget(short_names_);
  top->addWidget(copy);
  QVBoxLayout* column = make_column(this, 8, 0);
  column->addLayout(top);
  column->addWidget(table_, 1);
  column->addWidget(empty_, 1);

  connect(kind_, &QComboBox::currentIndexChanged, this, [this] { refresh(false); });
  connect(short_names_, &QCheckBox::toggled, this, [this] { refresh(choosing_); });
  connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this](const QItemSelection& rows) {
            if (!rows.isEmpty()) {
              follow_row(rows.first().top());
            }
          });
  connect(copy, &QPushButton::clicked, this, [this, &workspace] {
    QGuiApplication::clipboard()->setText(qs(model_->csv()));
    Q_EMIT workspace.remark("Copied the summary as CSV");
  });
}

void SummaryPanel::set_trace(const trace::Trace& trace) {
  trace_ = trace;
  other_ = {};
  range_.reset();
  kind_->removeItem(kind_->findData("compare"));
  show_report({});
  empty_->setText("Summing up…");
  refresh(true);
}

void SummaryPanel::set_range(const std::optional<TimeRange>& range) {
  range_ = range;
  refresh(choosing_);
}

void SummaryPanel::compare_with(const trace::Trace& other, const QString& title) {
  other_ = other;
  kind_->removeItem(kind_->findData("compare"));
  kind_->addItem("Kernels against " + title.left(40), "compare");
  kind_->setCurrentIndex(kind_->count() - 1);
}

void SummaryPanel::refresh(bool choose) {
  choosing_ = choose;
  trace::Question question{.short_names = short_names_->isChecked()};
  if (range_) {
    question.from_ns = range_->from_ns;
    question.to_ns = range_->to_ns;
  }
  scope_->setText(range_ ? qs("in the " + rough_time(range_->length_ns()) + " from " +
                              exact_time(range_->from_ns - trace_.first_ns))
                         : "in the whole trace");
  set_tone(scope_, range_ ? Tone::accent : Tone::muted);
  job_.run(
      [own = trace_, other = other_, question, choose, name = kind_->currentData().toString().toStdString()] {
        return choose              ? first_report(own, question)
               : name == "compare" ? compare_kernels(own, other, question)
                                   : trace::find_report(name).make(own, question);
      },
      [this](const trace::Report& report) {
        const QSignalBlocker quiet(kind_);
        choosing_ = false;
        kind_->setCurrentIndex(kind_->findData(qs(report.name)));
        kind_->updateGeometry();
        show_report(report);
      },
      [this](const std::string& message) {
        show_report({});
        empty_->setText(sentence(message));
      });
}

void SummaryPanel::show_report(const trace::Report& report) {
  table_->horizontalHeader()->setSortIndicator(-1, Qt::DescendingOrder);
  model_->set_report(report);
  short_names_->setVisible(report.name == "kernels" || report.name == "compare");
  table_->setHidden(report.rows.empty());
  empty_->setHidden(!report.rows.empty());
  empty_->setText(range_                   ? "None start in the selected range. Esc clears it."
                  : report.name == "spans" ? "This trace has none; async spans and marks are not counted."
                                           : "This trace has none. Choose another table.");
  table_->resizeColumnsToContents();
  int others = 0;
  for (int column = 1; column < model_->columnCount(); ++column) {
    table_->setColumnWidth(column, std::clamp(table_->columnWidth(column), 48, 320));
    others += table_->columnWidth(column);
  }
  // The name leaves room for the first figures.
  const int maximum = std::clamp(
      width() - 28 - table_->columnWidth(1) - table_->columnWidth(2) - table_->columnWidth(3), 120, 280);
  table_->setColumnWidth(0,
                         std::max(width() - 28 - others, std::clamp(table_->columnWidth(0), 120, maximum)));
}

void SummaryPanel::follow_row(int row) {
  const trace::Report& report = model_->report();
  const std::vector<trace::Cell>& cells = report.rows[row];
  if (report.name == "gaps") {
    const std::int64_t from_ns = trace_.first_ns + std::get<std::int64_t>(cells[1]);
    listeners_.timed({from_ns, from_ns + std::get<std::int64_t>(cells[2])});
  } else if (report.name != "gpu") {
    listeners_.named(qs(std::get<std::string>(cells[0])));
  }
}

} // namespace ridgeline::widgets
