#include "widgets/new_study/task_form.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/task/operators/catalogue.h"
#include "core/task/operators/einsum.h"
#include "widgets/new_study/kernel_form.h"
#include "widgets/new_study/network_form.h"
#include "widgets/new_study/recorded_form.h"
#include "widgets/theme/colours.h"
#include "widgets/theme/controls.h"

#include <QCheckBox>
#include <QGridLayout>
#include <QPlainTextEdit>

namespace ridgeline::widgets {
namespace {

constexpr int keys_across = 7;

enum Kind : std::uint8_t { operator_kind, expression_kind, kernel_kind, network_kind, recorded_kind };

// Equal columns, whatever is in them.
QGridLayout* make_key_grid(QWidget* owner) {
  auto* grid = new QGridLayout(owner);
  grid->setContentsMargins({});
  grid->setSpacing(12);
  for (int column = 0; column < keys_across; ++column) {
    grid->setColumnStretch(column, 1);
    grid->setColumnMinimumWidth(column, 56);
  }
  return grid;
}

QStringList to_list(const std::vector<std::string>& words) {
  QStringList list;
  for (const std::string& word : words) {
    list << qs(word);
  }
  return list;
}

QString value_of(const QWidget* control) {
  const auto* edit = qobject_cast<const QLineEdit*>(control);
  if (edit == nullptr) {
    return qobject_cast<const QComboBox*>(control)->currentText();
  }
  // A path keeps its spaces.
  return edit->text().contains('/') ? edit->text().trimmed() : edit->text().remove(' ');
}

void set_value(QWidget* control, const QString& value) {
  if (auto* edit = qobject_cast<QLineEdit*>(control)) {
    edit->setText(value);
  } else {
    qobject_cast<QComboBox*>(control)->setCurrentText(value);
  }
}

// The line with a caret under the column, cut down to the part around it.
QString point_at(const Place& place) {
  constexpr qsizetype reach = 32;
  const qsizetype column = qs(place.line.substr(0, place.column - 1)).size();
  const qsizetype start = std::max<qsizetype>(0, column - reach);
  return qs(place.line).mid(start, 2 * reach) + '\n' + QString(column - start, ' ') + '^';
}

} // namespace

TaskForm::TaskForm(std::function<void()> changed)
    : changed_(std::move(changed)), kernel_(new KernelForm(changed_)), network_(new NetworkForm(changed_)),
      recorded_(new RecordedForm(changed_)), operator_row_(new QWidget), common_(new QWidget),
      expression_(make_code_box("Expression", false)),
      extents_(make_edit("Extents", "i=512 j=512 k=512", "one for each index, such as i=512 j=512")),
      type_(make_combo("dtype", to_list(tensor::type_names()))), constants_row_(make_row(nullptr, 0, 16)),
      error_(make_paragraph({}, Text::body, Tone::bad)), pointer_(make_paragraph({}, Text::code, Tone::bad)) {
  setProperty("role", "panel");
  QStringList names;
  for (const Operator& op : catalogue()) {
    names << qs(op.name);
    pages_.push_back(make_operator_page(op));
  }
  pages_.push_back(make_expression_page());
  pages_.push_back({.widget = kernel_});
  pages_.push_back({.widget = network_});
  pages_.push_back({.widget = recorded_});
  const auto chosen = [this](int) {
    show_page();
    changed_();
  };
  kinds_ = new Segments("Kind of task",
                        {"Operator", "Index expression", "Kernel file", "Network", "Recorded space"}, chosen);
  operators_ = make_combo("Which operator", names);
  operators_->setMaxVisibleItems(static_cast<int>(names.size()));
  connect(operators_, &QComboBox::currentIndexChanged, this, chosen);
  error_->setAccessibleName("Task error");
  pointer_->setAccessibleName("Place of the error");
  pointer_->setWordWrap(false);

  auto* constants = new QWidget;
  constants->setMinimumHeight(30);
  constants->setLayout(constants_row_);
  constants_row_->addStretch();
  QWidget* type = make_field("dtype", type_, "The type of every input that is given no other.");
  type->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  QGridLayout* common = make_key_grid(common_);
  common->addWidget(type, 0, 0);
  QWidget* fixed = make_field("const: inputs that do not change between calls", constants,
                              "Such inputs may be packed once, outside the timed call.");
  fixed->setSizePolicy(type->sizePolicy());
  common->addWidget(fixed, 0, 1, 1, keys_across - 1);
  QHBoxLayout* top = make_row(nullptr, 0, 8);
  top->addWidget(make_label("Task", Text::heading), 1);
  top->addWidget(kinds_);
  QVBoxLayout* column = make_column(this, 16, 12);
  column->addLayout(top);
  operators_->setFixedWidth(160);
  QHBoxLayout* choice = make_row(operator_row_, 0, 12);
  choice->addWidget(operators_);
  QLabel* hint = make_elided(Text::caption, Tone::muted);
  hint->setText("A size may be a range, such as 1..512: one export then serves all of it.");
  choice->addWidget(hint, 1);
  column->addWidget(operator_row_);
  for (const Page& page : pages_) {
    column->addWidget(page.widget);
  }
  column->addWidget(pointer_);
  column->addWidget(error_);
  column->addWidget(common_);

  connect(type_, &QComboBox::currentIndexChanged, this, chosen);
  show_page();
}

TaskForm::Page TaskForm::make_operator_page(const Operator& op) {
  Page page{.widget = new QWidget};
  QGridLayout* grid = make_key_grid(page.widget);
  grid->addWidget(make_paragraph(qs(op.summary)), 0, 0, 1, keys_across);
  for (const Key& key : op.keys) {
    const QString name = qs(op.name + " " + key.name);
    QWidget* control = nullptr;
    if (key.choices.empty()) {
      QLineEdit* edit =
          make_edit(name, qs(key.fallback.empty() ? key.example : key.fallback), qs(key.fallback));
      connect(edit, &QLineEdit::textChanged, this, changed_);
      control = edit;
    } else {
      QComboBox* combo = make_combo(name, to_list(key.choices));
      combo->setCurrentText(qs(key.fallback.empty() ? key.example : key.fallback));
      connect(combo, &QComboBox::currentIndexChanged, this, changed_);
      control = combo;
    }
    QWidget* field = make_field(qs(key.name), control, qs(key.help));
    field->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    const auto cell = static_cast<int>(page.keys.size());
    grid->addWidget(field, 1 + cell / keys_across, cell % keys_across);
    page.keys.emplace_back(key.name, control);
    if (key.needs_bytes) {
      byte_fields_.push_back(field);
    }
  }
  return page;
}

TaskForm::Page TaskForm::make_expression_page() {
  const Page page{.widget = new QWidget};
  expression_->setPlainText("C[i,j] += A[i,k] * B[k,j]");
  expression_->setFixedHeight(72);
  QVBoxLayout* column = make_column(page.widget, 0, 12);
  column->addWidget(
      make_paragraph("With +=, indices that appear only on the right are summed over. "
                     "Put a semicolon between stages. An einsum such as ik,kj->ij serves too."));
  column->addWidget(expression_);
  column->addWidget(make_field(
      "Extents", extents_,
      "How many values each index takes. A range, such as i=1..512, gives one export for every size in it."));
  connect(expression_, &QPlainTextEdit::textChanged, this, changed_);
  connect(extents_, &QLineEdit::textChanged, this, changed_);
  return page;
}

std::size_t TaskForm::current_page() const {
  return kinds_->current() == operator_kind ? operators_->currentIndex()
                                            : catalogue().size() + kinds_->current() - expression_kind;
}

void TaskForm::show_page() {
  operator_row_->setHidden(kinds_->current() != operator_kind);
  common_->setHidden(kinds_->current() > expression_kind);
  for (QWidget* field : byte_fields_) {
    field->setHidden(!is_byte(parse_type(type_->currentText().toStdString()).value()));
  }
  for (const Page& page : pages_) {
    page.widget->setHidden(&page != &pages_.at(current_page()));
  }
}

Task TaskForm::parse(const std::vector<std::string>& constants) const {
  const std::size_t index = current_page();
  std::vector<std::string> words;
  std::optional<std::string> expression;
  if (index < catalogue().size()) {
    words.push_back(catalogue()[index].name);
    for (const auto& [name, control] : pages_[index].keys) {
      if (const QString value = value_of(control);
          !value.isEmpty() && control->isVisibleTo(pages_[index].widget)) {
        words.push_back(name + "=" + value.toStdString());
      }
    }
  } else {
    expression = expression_->toPlainText().toStdString();
    words = shell_split(extents_->text().toStdString());
  }
  words.push_back("dtype=" + type_->currentText().toStdString());
  if (!constants.empty()) {
    words.push_back("const=" + join(constants, ","));
  }
  const bool is_einsum = expression && expression->find("->") != std::string::npos;
  return is_einsum ? parse_einsum_task(words, std::string(trim(*expression))) : parse_task(words, expression);
}

const RecordedForm* TaskForm::recorded() const {
  return kinds_->current() == recorded_kind ? recorded_ : nullptr;
}

void TaskForm::fill_recorded(const QString& path) {
  kinds_->choose(recorded_kind);
  recorded_->set_path(path);
}

const KernelForm* TaskForm::kernel() const {
  return kinds_->current() == kernel_kind ? kernel_ : nullptr;
}

void TaskForm::fill_kernel(const QString& path) {
  kinds_->choose(kernel_kind);
  kernel_->set_path(path);
}

const NetworkForm* TaskForm::network() const {
  return kinds_->current() == network_kind ? network_ : nullptr;
}

void TaskForm::fill_network(const QString& path) {
  kinds_->choose(network_kind);
  if (!path.isEmpty()) {
    network_->set_path(path);
  }
}

std::optional<Task> TaskForm::read() {
  if (kinds_->current() > expression_kind) {
    show_error(nullptr);
    return kernel() != nullptr ? kernel_->task() : std::nullopt;
  }
  try {
    // The task must be read once to learn what its inputs are.
    offer_constants(parse({}));
    std::vector<std::string> constants;
    for (const QCheckBox* box : constants_) {
      if (box->isChecked()) {
        constants.push_back(box->text().toStdString());
      }
    }
    Task task = parse(constants);
    show_error(nullptr);
    return task;
  } catch (const InputError& error) {
    show_error(&error);
    return std::nullopt;
  }
}

void TaskForm::offer_constants(const Task& task) {
  std::vector<QCheckBox*> old = std::exchange(constants_, {});
  for (const tensor::Tensor& input : task.program().tensors) {
    if (input.role != tensor::Role::input) {
      continue;
    }
    const auto kept = std::ranges::find(old, qs(input.name), &QCheckBox::text);
    if (kept != old.end()) {
      constants_.push_back(*kept);
      old.erase(kept);
      continue;
    }
    auto* box = new QCheckBox(qs(input.name));
    box->setAccessibleName(qs("const " + input.name));
    connect(box, &QCheckBox::clicked, this, changed_);
    constants_row_->insertWidget(static_cast<int>(constants_.size()), box);
    constants_.push_back(box);
  }
  qDeleteAll(old);
}

void TaskForm::show_error(const InputError* error) {
  const bool own = kinds_->current() == expression_kind;
  const Place* place = error != nullptr && own && error->place() ? &*error->place() : nullptr;
  QString message = error != nullptr ? sentence(error->what()) : QString();
  QList<QTextEdit::ExtraSelection> marks;
  if (place != nullptr) {
    message = sentence(qs(error->what()).remove(0, qs(place->source + ", ").size()).toStdString());
    const QString text = expression_->toPlainText();
    if (const qsizetype line = text.indexOf(qs(place->line)); line >= 0 && !text.isEmpty()) {
      const qsizetype at = line + qs(place->line.substr(0, place->column - 1)).size();
      QTextEdit::ExtraSelection mark{QTextCursor(expression_->document()), {}};
      mark.cursor.setPosition(static_cast<int>(std::min(at, text.size() - 1)));
      mark.cursor.movePosition(QTextCursor::NextCharacter, QTextCursor::KeepAnchor);
      mark.format.setBackground(blend(colours().background, colours().bad, 0.45F));
      marks << mark;
    }
  }
  expression_->setExtraSelections(marks);
  set_tone(expression_, place != nullptr ? Tone::bad : Tone::plain);
  show_text(pointer_, place != nullptr ? point_at(*place) : QString());
  show_text(error_, message);
}

void TaskForm::fill(const Task& task) {
  const auto index = std::ranges::find(catalogue(), task.op, &Operator::name) - catalogue().begin();
  for (const auto& [name, control] : pages_[index].keys) {
    set_value(control, task.keys.contains(name) ? qs(task.keys.at(name)) : QString());
  }
  if (task.op.empty()) {
    QStringList extents;
    for (const auto& [name, value] : task.keys) {
      if (name != "dtype" && name != "const") {
        extents << qs(name + "=" + value);
      }
    }
    expression_->setPlainText(qs(task.expression));
    extents_->setText(extents.join(' '));
  }
  type_->setCurrentText(to_string(task.type));
  if (!task.op.empty()) {
    operators_->setCurrentIndex(static_cast<int>(index));
  }
  kinds_->choose(task.op.empty() ? expression_kind : operator_kind);
  offer_constants(task);
  for (QCheckBox* box : constants_) {
    box->setChecked(
        std::ranges::find(task.program().tensors, box->text().toStdString(), &tensor::Tensor::name)
            ->constant);
  }
  changed_();
}

} // namespace ridgeline::widgets
