#include "widgets/bandwidth/sweep_form.h"

#include "core/base/error.h"
#include "widgets/state/device_list.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"

namespace ridgeline::widgets {
namespace {

// "8..256" for a run of doublings.
QString short_list(const QString& text) {
  const QStringList values = text.split(',');
  bool doubles = values.size() > 3;
  for (qsizetype i = 1; i < values.size(); ++i) {
    doubles = doubles && values[i].toLongLong() == 2 * values[i - 1].toLongLong();
  }
  return doubles ? values.front() + ".." + values.back() : text;
}

} // namespace

SweepForm::SweepForm(Workspace& workspace)
    : workspace_(workspace), device_(make_combo("Sweep device")), pattern_(make_combo("Pattern")),
      type_(make_combo("Sweep dtype")), error_(make_paragraph({}, Text::body, Tone::bad)),
      start_(make_button("Start sweep", Button::primary)) {
  setProperty("role", "panel");
  for (const PatternEntry& pattern : patterns()) {
    pattern_->addItem(pattern.name);
    pattern_->setItemData(pattern_->count() - 1, plain_tip(pattern.summary), Qt::ToolTipRole);
  }
  for (const std::string& name : sweep_type_names()) {
    type_->addItem(qs(name));
  }
  error_->setAccessibleName("Sweep error");
  QHBoxLayout* row = make_row(nullptr, 0, 8);
  const auto add = [&](const char* name, QWidget* control, int stretch, const char* help) {
    QWidget* field = make_field(name, control, help);
    field->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    row->addWidget(field, stretch);
  };
  add("Device", device_, 5, "Where the sweep runs.");
  add("Pattern", pattern_, 5, "What the kernel reads and writes.");
  add("dtype", type_, 4, "The type of the elements.");
  for (const auto& [name, stretch, help] :
       {std::tuple("xo", 3, "Rows."),
        {"k", 3, "Terms of each sum."},
        {"xi", 3, "Columns."},
        {"kib", 13, "Sizes in KiB, such as 16,64 or 16..65536 for the doublings."},
        {"bx", 5, "Blocks along xo, or chunks on cpu. A list, such as 8,16 or 8..256 for the doublings."},
        {"tx", 5, "Threads in a block, or threads on cpu. A list."},
        {"vec", 4, "Vector lanes. A list."}}) {
    add(name, edits_[name] = make_edit(QString("Sweep ") + name), stretch, help);
    connect(edits_[name], &QLineEdit::textChanged, this, &SweepForm::refresh);
  }
  row->addWidget(start_, 0, Qt::AlignBottom);
  QVBoxLayout* column = make_column(this, 16, 8);
  column->setContentsMargins(16, 10, 16, 14);
  column->addLayout(row);
  column->addWidget(error_);

  for (const QComboBox* combo : {device_, pattern_, type_}) {
    connect(combo, &QComboBox::currentIndexChanged, this, &SweepForm::refresh);
  }
  connect(device_, &QComboBox::activated, this, [this] { chosen_ = true; });
  connect(start_, &QPushButton::clicked, this,
          [this] { Q_EMIT workspace_.study_wanted(workspace_.control().start(*plan_)); });
  connect(&workspace.devices(), &DeviceList::changed, this, &SweepForm::list_devices);
  workspace.devices().look();
  list_devices();
}

void SweepForm::list_devices() {
  {
    const QSignalBlocker quiet(device_);
    const QString before = device_->currentText();
    device_->clear();
    for (const std::string& name : workspace_.devices().fit_for({})) {
      device_->addItem(qs(name));
    }
    device_->setCurrentIndex(chosen_ ? std::max(0, device_->findText(before)) : 0);
  }
  refresh();
}

void SweepForm::refresh() {
  const PatternEntry& pattern = patterns().at(pattern_->currentIndex());
  const auto takes = [&](const std::string& key) { return std::ranges::count(pattern.keys, key) > 0; };
  const measure::DeviceInfo& device = *workspace_.devices().find(device_->currentText().toStdString());
  std::map<std::string, std::string> keys{{"pattern", pattern.name}};
  type_->parentWidget()->setHidden(!takes("dtype"));
  if (takes("dtype")) {
    keys["dtype"] = type_->currentText().toStdString();
  }
  for (const auto& [name, edit] : edits_) {
    edit->parentWidget()->setHidden(!takes(name));
  }
  plan_.reset();
  try {
    Task usual = study::sweep_plan(device, keys).task;
    for (const auto& [name, edit] : edits_) {
      edit->setPlaceholderText(short_list(qs(usual.keys[name])));
      if (const QString text = edit->text().remove(' '); takes(name) && !text.isEmpty()) {
        keys[name] = text.toStdString();
      }
    }
    plan_ = study::sweep_plan(device, keys);
    show_text(error_, {});
  } catch (const InputError& error) {
    show_text(error_, sentence(error.what()));
  }
  start_->setEnabled(plan_.has_value());
}

} // namespace ridgeline::widgets
