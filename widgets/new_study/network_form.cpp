#include "widgets/new_study/network_form.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/network/lower/tasks.h"
#include "widgets/state/study_facts.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/file_choice.h"
#include "widgets/theme/table.h"

#include <QCheckBox>
#include <QDir>
#include <QHeaderView>
#include <QStandardItemModel>

namespace ridgeline::widgets {
namespace {

constexpr int typing_pause_ms = 250;
constexpr int max_tasks_shown = 5;

NetworkForm::Reading read_network(const network::Model& model) {
  const network::Network network = network::load(model, measure::cpu_device().target);
  NetworkForm::Reading reading{.model = model, .unsupported = network.unsupported};
  for (const auto& [option, count] : network::distinct_tasks(network)) {
    reading.tasks.push_back({option->task, option->title, count, option->flops * static_cast<double>(count)});
  }
  if (reading.tasks.empty()) {
    throw InputError("it has nothing to tune" +
                     (network.unsupported.empty() ? "" : ": " + network.unsupported));
  }
  std::ranges::stable_sort(reading.tasks, std::greater(), &NetworkForm::Reading::Entry::flops);
  const network::Net& net = network.nets.front();
  for (const int input : net.graph.inputs) {
    const graph::Value& value = net.graph.values[input];
    reading.summary += value.name + " " + graph::to_string(value.shape) + " · input\n";
  }
  reading.summary += count_of(std::ssize(net.layers), "layer") + " · " +
                     format_number(network.flops() * 1e-9) + " GFLOP · " +
                     format_bytes(static_cast<double>(net.weights_bytes())) + " of weights";
  return reading;
}

QList<QStandardItem*> cells_of(const NetworkForm::Reading::Entry& entry) {
  QList<QStandardItem*> cells{new QStandardItem(qs(entry.title)),
                              new QStandardItem(qs(format_count(entry.count))),
                              new QStandardItem(qs(format_number(entry.flops * 1e-6)))};
  cells[0]->setToolTip(plain_tip(qs(entry.task)));
  for (QStandardItem* figure : cells.mid(1)) {
    figure->setData(static_cast<int>(Qt::AlignRight), Qt::TextAlignmentRole);
  }
  return cells;
}

} // namespace

NetworkForm::NetworkForm(std::function<void()> changed)
    : changed_(std::move(changed)), path_(make_edit("Network file", {}, "type its path, or drop it here")),
      shapes_(make_edit("Input shapes", {}, "the file's, or such as input=?x3x224x224")),
      batches_(make_edit("Batches", {}, "such as 1,4,16")),
      layout_(make_combo("Layout", {"search", "nchw", "nhwc", "blocked"})),
      fuses_(new QCheckBox("Fuse activations and residual adds")),
      allows_vendor_(new QCheckBox("Allow vendor libraries")),
      error_(make_paragraph({}, Text::body, Tone::bad)), tasks_(new QStandardItemModel(this)),
      table_(make_table("Distinct tasks", 8)) {
  error_->setAccessibleName("Network error");
  // The window takes the drop, and gives the path rather than its URL.
  path_->setAcceptDrops(false);
  fuses_->setChecked(true);
  allows_vendor_->setToolTip(
      "oneDNN, cuDNN or cuBLAS takes the layers where it is faster, and the export then needs it.");
  tasks_->setHorizontalHeaderLabels({"task", "layers", "MFLOP"});
  table_->setModel(tasks_);
  table_->horizontalHeader()->setSectionResizeMode(0, QHeaderView::Stretch);
  for (const int column : {1, 2}) {
    tasks_->setHeaderData(column, Qt::Horizontal, static_cast<int>(Qt::AlignRight), Qt::TextAlignmentRole);
  }

  QPushButton* browse = make_button("Browse…");
  QHBoxLayout* file = make_row(nullptr, 0, 8);
  file->addWidget(make_field("ONNX or TFLite file", path_), 1);
  file->addWidget(browse, 0, Qt::AlignBottom);
  QHBoxLayout* fields = make_row(nullptr, 0, 12);
  fields->addWidget(
      make_field("Input shapes", shapes_,
                 "As --shape takes them, with spaces between. A first size of ? is a dynamic batch."),
      5);
  fields->addWidget(make_field("Batches", batches_, "The sizes that ? is tuned for."), 2);
  fields->addWidget(make_field("Layout", layout_, "The search picks one for each layer."), 2);
  QHBoxLayout* boxes = make_row(nullptr, 0, 16);
  boxes->addWidget(fuses_);
  boxes->addWidget(allows_vendor_, 1);
  QVBoxLayout* column = make_column(this, 0, 12);
  column->addLayout(file);
  column->addLayout(fields);
  column->addLayout(boxes);
  column->addWidget(error_);
  column->addWidget(table_);
  error_->hide();
  table_->hide();

  typing_.setSingleShot(true);
  connect(&typing_, &QTimer::timeout, this, &NetworkForm::read);
  for (const QLineEdit* edit : {path_, shapes_, batches_}) {
    connect(edit, &QLineEdit::textChanged, this, &NetworkForm::read_soon);
  }
  connect(fuses_, &QCheckBox::toggled, this, &NetworkForm::read);
  connect(allows_vendor_, &QCheckBox::toggled, this, changed_);
  connect(layout_, &QComboBox::currentIndexChanged, this, changed_);
  connect(browse, &QPushButton::clicked, this, [this] {
    ask_for_files(this, "Choose a network", "ONNX and TFLite models (*.onnx *.tflite)",
                  [this](const auto& paths) { set_path(qs(paths.front().string())); });
  });
}

void NetworkForm::set_path(const QString& path) {
  if (path != path_->text()) {
    shapes_->clear();
    batches_->clear();
    path_->setText(path);
  }
  read();
}

network::Settings NetworkForm::settings() const {
  return {.allows_vendor = allows_vendor_->isChecked(),
          .layout = layout_->currentIndex() == 0 ? "" : layout_->currentText().toStdString()};
}

void NetworkForm::read_soon() {
  job_.cancel();
  reading_.reset();
  typing_.start(typing_pause_ms);
  changed_();
}

void NetworkForm::read() {
  const QString path = path_->text().trimmed();
  typing_.stop();
  job_.cancel();
  reading_.reset();
  if (path.isEmpty()) {
    take(std::nullopt, "");
    return;
  }
  job_.run(
      [file = (path.startsWith("~/") ? QDir::homePath() + path.mid(1) : path).toStdString(),
       shapes = shapes_->text().toStdString(), batches = batches_->text().trimmed().toStdString(),
       fuses = fuses_->isChecked()] {
        return read_network(network::make_model(
            file, shell_split(shapes), batches.empty() ? std::nullopt : std::optional(batches), fuses));
      },
      [this](const Reading& reading) { take(reading, ""); },
      [this](const std::string& message) { take(std::nullopt, message); });
  changed_();
}

void NetworkForm::take(std::optional<Reading> reading, const std::string& error) {
  reading_ = std::move(reading);
  tasks_->setRowCount(0);
  for (const Reading::Entry& entry : reading_ ? reading_->tasks : std::vector<Reading::Entry>()) {
    tasks_->appendRow(cells_of(entry));
  }
  table_->setHidden(!reading_);
  table_->setFixedHeight(table_->verticalHeader()->defaultSectionSize() *
                         (1 + std::min(tasks_->rowCount(), max_tasks_shown)));
  show_text(error_, sentence(reading_ && !reading_->unsupported.empty()
                                 ? "the whole cannot run, since " + reading_->unsupported +
                                       ". The tasks below can still be tuned"
                                 : error));
  changed_();
}

} // namespace ridgeline::widgets
