#include "widgets/devices/fleet_panel.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "widgets/devices/rows_model.h"
#include "widgets/state/fleet_watch.h"
#include "widgets/state/study_facts.h"
#include "widgets/theme/file_choice.h"
#include "widgets/theme/table.h"

#include <QHeaderView>
#include <QIntValidator>

namespace ridgeline::widgets {
namespace {

constexpr int max_rows_shown = 10;

// A column with no width shares what the others leave.
QTableView* make_fleet_table(const QString& name, const std::vector<std::pair<QString, int>>& columns) {
  QStringList headings;
  for (const auto& [heading, width] : columns) {
    headings << heading;
  }
  QTableView* table = make_table(name, 8);
  table->setModel(new RowsModel(headings, table));
  table->setSelectionMode(QAbstractItemView::NoSelection);
  table->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  for (int column = 0; column < headings.size(); ++column) {
    const int width = columns[column].second;
    table->setColumnWidth(column, width);
    table->horizontalHeader()->setSectionResizeMode(column,
                                                    width == 0 ? QHeaderView::Stretch : QHeaderView::Fixed);
  }
  return table;
}

void fill_table(QTableView* table, std::vector<RowsModel::Row> rows) {
  const int shown = std::min(static_cast<int>(rows.size()), max_rows_shown);
  static_cast<RowsModel*>(table->model())->show_rows(std::move(rows));
  table->setFixedHeight((shown + 1) * table->verticalHeader()->defaultSectionSize() +
                        2 * table->frameWidth());
  table->setHidden(shown == 0);
}

} // namespace

FleetPanel::FleetPanel(FleetWatch& watch)
    : watch_(watch), state_(make_badge()), summary_(make_elided(Text::body, Tone::muted)),
      problem_(make_paragraph({}, Text::body, Tone::bad)), hint_(make_paragraph()),
      priority_(make_priority()), forget_(make_button("Forget")), form_(make_form()),
      workers_(make_fleet_table("Workers", {{"worker", 0},
                                            {"key", 88},
                                            {"model", 0},
                                            {">trials", 72},
                                            {">trials/s", 72},
                                            {">busy", 56},
                                            {"doing", 0}})),
      queues_(make_fleet_table("Queues", {{"study in the queue", 0},
                                          {"key", 88},
                                          {"user", 0},
                                          {">priority", 72},
                                          {">waiting", 72},
                                          {">running", 72},
                                          {">trials", 72}})) {
  setProperty("role", "panel");
  state_->setAccessibleName("State of the fleet");
  summary_->setAccessibleName("Fleet summary");
  summary_->setMinimumHeight(30);
  problem_->setAccessibleName("Fleet problem");
  forget_->setAccessibleName("Forget the fleet");
  QHBoxLayout* top = make_row(nullptr, 0, 12);
  top->addWidget(make_label("Fleet", Text::heading));
  top->addWidget(state_);
  top->addWidget(summary_, 1);
  top->addWidget(priority_);
  top->addWidget(forget_);
  QVBoxLayout* column = make_column(this, 16, 12);
  column->addLayout(top);
  for (QWidget* part : std::initializer_list<QWidget*>{hint_, form_, problem_, workers_, queues_}) {
    column->addWidget(part);
  }
  connect(forget_, &QPushButton::clicked, this, [this] { watch_.join({}); });
  connect(&watch_, &FleetWatch::changed, this, &FleetPanel::refresh);
  refresh();
}

QWidget* FleetPanel::make_form() {
  QLineEdit* creds = make_edit("Credentials", {}, "client.creds");
  QLineEdit* url = make_edit("Server", {}, "the one that the file names");
  QPushButton* browse = make_button("Choose…");
  QPushButton* join = make_button("Connect", Button::primary);
  browse->setAccessibleName("Choose the credentials");
  join->setEnabled(false);
  auto* form = new QWidget;
  QHBoxLayout* row = make_row(form, 0, 8);
  row->addWidget(make_field("Credentials", creds, "The client's file, which “ridgeline fleet serve” made."),
                 3);
  row->addWidget(browse, 0, Qt::AlignBottom);
  row->addWidget(make_field("Server", url, "Such as tls://head.example.org:4322"), 2);
  row->addWidget(join, 0, Qt::AlignBottom);
  connect(browse, &QPushButton::clicked, this, [this, creds] {
    ask_for_files(this, "The fleet's credentials", "Credentials (*.creds *.json)",
                  [creds](const auto& paths) { creds->setText(qs(paths.front())); });
  });
  connect(creds, &QLineEdit::textChanged, join,
          [join](const QString& text) { join->setEnabled(!text.isEmpty()); });
  connect(join, &QPushButton::clicked, this, [this, creds, url] {
    const std::string server = url->text().trimmed().toStdString();
    watch_.join({.join = server.empty() ? std::nullopt : std::optional(server),
                 .creds = creds->text().toStdString()});
  });
  return form;
}

QWidget* FleetPanel::make_priority() {
  QLineEdit* edit = make_edit("Priority", QString::number(FleetWatch::priority()));
  edit->setValidator(new QIntValidator(1, fleet::max_priority, edit));
  edit->setFixedWidth(56);
  edit->setToolTip(
      QString("From 1 to %1. Users share a device's time in proportion to it.").arg(fleet::max_priority));
  connect(edit, &QLineEdit::textChanged, this, [this, edit] {
    if (edit->hasAcceptableInput()) {
      watch_.set_priority(edit->text().toInt());
    }
  });
  auto* holder = new QWidget;
  QHBoxLayout* row = make_row(holder, 0, 8);
  row->addWidget(make_label("My priority", Text::caption, Tone::muted));
  row->addWidget(edit);
  return holder;
}

void FleetPanel::showEvent(QShowEvent* /*event*/) {
  watch_.set_close(true);
}

void FleetPanel::hideEvent(QHideEvent* /*event*/) {
  watch_.set_close(false);
}

void FleetPanel::refresh() {
  const bool is_set_up = watch_.status().has_value();
  const bool is_live = is_set_up && watch_.problem().empty();
  state_->setText(watch_.busy() ? "asking…" : is_live ? "live" : is_set_up ? "out of reach" : "not set up");
  set_tone(state_, is_live ? Tone::good : is_set_up ? Tone::bad : Tone::muted);
  form_->setHidden(is_set_up);
  forget_->setHidden(!is_set_up);
  priority_->setHidden(!is_live);
  show_tables();
  if (!is_set_up) {
    show_text(hint_, "To tune on other machines, run “ridgeline fleet serve” on any one, and choose the "
                     "client's credentials that it makes.");
  }
}

void FleetPanel::show_tables() {
  const fleet::FleetStatus status =
      watch_.problem().empty() ? watch_.status().value_or(fleet::FleetStatus()) : fleet::FleetStatus();
  std::vector<RowsModel::Row> workers;
  std::vector<RowsModel::Row> queues;
  std::vector<std::string> problems{watch_.problem(), status.warning()};
  double rate = 0;
  std::int64_t waiting = 0;
  for (const fleet::Pool& pool : status.pools) {
    problems.push_back(pool.warning());
    rate += pool.trials_per_s();
    waiting += pool.waiting();
    for (const fleet::Presence& worker : pool.workers) {
      workers.push_back({{worker.name, pool.key, worker.device.model, format_count(worker.trials),
                          format_number(worker.trials_per_s),
                          QString("%1%").arg(100 * worker.busy_share, 0, 'f', 0).toStdString(),
                          worker.activity.empty() ? "idle" : worker.activity},
                         worker.activity.empty() ? Tone::muted : Tone::accent});
    }
    for (const fleet::Announcement& study : pool.studies) {
      queues.push_back(
          {{study.title, pool.key, study.user, std::to_string(study.priority), format_count(study.waiting),
            format_count(study.running), format_count(study.trials)}});
    }
  }
  std::erase(problems, "");
  show_text(problem_, watch_.problem().empty() ? qs(join(problems, "\n")) : sentence(watch_.problem()));
  show_text(
      hint_,
      !status.url.empty() && workers.empty()
          ? "It has no workers. On each machine, run the “ridgeline worker” line that the server printed."
          : "");
  summary_->setText(status.url.empty()
                        ? ""
                        : qs(count_of(std::ssize(workers), "worker") + " · " + format_number(rate) +
                             " trials/s · " + format_count(waiting) + " waiting · " + status.url));
  fill_table(workers_, std::move(workers));
  fill_table(queues_, std::move(queues));
}

} // namespace ridgeline::widgets
