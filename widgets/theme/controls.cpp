#include "widgets/theme/controls.h"

#include "widgets/theme/colours.h"

#include <QAction>
#include <QApplication>
#include <QFontDatabase>
#include <QPainter>
#include <QPlainTextEdit>
#include <QRegularExpression>
#include <QScrollArea>
#include <QStyle>
#include <QStyledItemDelegate>

#include <algorithm>
#include <array>

namespace ridgeline::widgets {
namespace {

class ElidedLabel : public QLabel {
public:
  [[nodiscard]] QSize minimumSizeHint() const override { return {0, QLabel::minimumSizeHint().height()}; }

protected:
  void paintEvent(QPaintEvent*) override {
    QPainter painter(this);
    const bool fits = sizeHint().width() <= width();
    painter.drawText(rect(), static_cast<int>(alignment()) | Qt::TextSingleLine,
                     fits ? text() : fontMetrics().elidedText(text(), Qt::ElideRight, width()));
  }
};

QLabel* set_up_label(QLabel* label, Text kind, Tone tone) {
  label->setTextFormat(Qt::PlainText);
  label->setFont(font_for(kind));
  set_tone(label, tone);
  return label;
}

template <typename Layout>
Layout* make_box(QWidget* owner, int margin, int spacing) {
  auto* layout = new Layout(owner);
  layout->setContentsMargins(margin, margin, margin, margin);
  layout->setSpacing(spacing);
  return layout;
}

} // namespace

QString sentence(const std::string& message) {
  static const QRegularExpression command("`(ridgeline [^`]*)`");
  QString text = qs(message).trimmed().replace(command, "“\\1”");
  // A message may start with a key or a path, whose case matters.
  const QString first = text.section(' ', 0, 0);
  if (std::ranges::all_of(first, [](QChar c) { return c.isLetter(); }) &&
      (first.size() > 2 || first == "a")) {
    text[0] = text[0].toUpper();
  }
  return text;
}

QString plain_tip(const QString& text) {
  return text.isEmpty() ? text : "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

QString menu_text(QString text) {
  return QFontMetrics(QApplication::font())
      .elidedText(text.replace('\t', ' '), Qt::ElideMiddle, 560)
      .replace('&', "&&");
}

QFont font_for(Text kind) {
  QFont font = QApplication::font();
  const auto set = [&font](int pixels, QFont::Weight weight) {
    font.setPixelSize(pixels);
    font.setWeight(weight);
  };
  switch (kind) {
  case Text::body:
    break;
  case Text::caption:
    set(12, QFont::Normal);
    break;
  case Text::section:
    set(11, QFont::DemiBold);
    font.setCapitalization(QFont::AllUppercase);
    break;
  case Text::subheading:
    set(13, QFont::DemiBold);
    break;
  case Text::heading:
    set(15, QFont::DemiBold);
    break;
  case Text::title:
    set(19, QFont::DemiBold);
    break;
  case Text::figure:
    set(26, QFont::DemiBold);
    break;
  case Text::code:
    font.setFamilies({QFontDatabase::systemFont(QFontDatabase::FixedFont).family(), "monospace"});
    set(12, QFont::Normal);
    break;
  }
  return font;
}

void set_tone(QWidget* widget, Tone tone) {
  constexpr std::array names{"plain", "muted", "accent", "good", "bad"};
  const QString name = names.at(static_cast<std::size_t>(tone));
  if (widget->property("tone") == name) {
    return;
  }
  widget->setProperty("tone", name);
  if (widget->testAttribute(Qt::WA_WState_Polished)) {
    widget->style()->unpolish(widget);
    widget->style()->polish(widget);
    widget->update();
  }
}

QColor colour_of(Tone tone) {
  const Colours& c = colours();
  return std::array{c.text, c.muted, c.accent, c.good, c.bad}.at(static_cast<std::size_t>(tone));
}

QLabel* make_label(const QString& text, Text kind, Tone tone) {
  QLabel* label = set_up_label(new QLabel, kind, tone);
  label->setText(text);
  return label;
}

QLabel* make_paragraph(const QString& text, Text kind, Tone tone) {
  QLabel* label = make_label(text, kind, tone);
  label->setWordWrap(true);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  // A long word must not widen the window.
  label->setMinimumWidth(1);
  return label;
}

QLabel* make_elided(Text kind, Tone tone) {
  return set_up_label(new ElidedLabel, kind, tone);
}

QLabel* make_badge() {
  QLabel* label = make_label({}, Text::caption, Tone::muted);
  QFont font = label->font();
  font.setWeight(QFont::DemiBold);
  label->setFont(font);
  label->setProperty("role", "badge");
  label->setIndent(0);
  return label;
}

void show_text(QLabel* label, const QString& text) {
  label->setText(text);
  label->setHidden(text.isEmpty());
}

QPushButton* make_button(const QString& text, Button kind) {
  auto* button = new QPushButton(text);
  button->setProperty("role", std::array{"normal", "primary", "quiet"}.at(static_cast<std::size_t>(kind)));
  button->setFocusPolicy(Qt::TabFocus);
  button->setAutoDefault(false);
  return button;
}

QPushButton* make_button(QAction* action, Button kind) {
  QPushButton* button = make_button(QString(), kind);
  const auto follow = [button, action] {
    button->setText(action->iconText().remove(u'…'));
    button->setEnabled(action->isEnabled());
    button->setToolTip(action->shortcut().toString(QKeySequence::NativeText));
    // Showing a button that has no parent yet would open it as a window.
    if (button->parentWidget() != nullptr || !action->isVisible()) {
      button->setVisible(action->isVisible());
    }
  };
  follow();
  QObject::connect(action, &QAction::changed, button, follow);
  QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
  return button;
}

QLineEdit* make_edit(const QString& name, const QString& text, const QString& hint) {
  auto* edit = new QLineEdit(text);
  edit->setAccessibleName(name);
  edit->setPlaceholderText(hint);
  return edit;
}

QComboBox* make_combo(const QString& name, const QStringList& choices) {
  auto* combo = new QComboBox;
  combo->setAccessibleName(name);
  // The default delegate ignores the style sheet.
  combo->setItemDelegate(new QStyledItemDelegate(combo));
  combo->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  combo->addItems(choices);
  return combo;
}

QPlainTextEdit* make_code_box(const QString& name, bool read_only) {
  auto* box = new QPlainTextEdit;
  box->setAccessibleName(name);
  box->setFont(font_for(Text::code));
  box->setReadOnly(read_only);
  box->setTabChangesFocus(true);
  return box;
}

QFrame* make_frame(const char* role) {
  auto* frame = new QFrame;
  frame->setProperty("role", role);
  return frame;
}

QScrollArea* make_scroller(QWidget* content) {
  auto* area = new QScrollArea;
  content->setProperty("role", "clear");
  area->setWidget(content);
  area->setWidgetResizable(true);
  area->setFocusPolicy(Qt::NoFocus);
  return area;
}

QWidget* make_field(const QString& name, QWidget* control, const QString& help) {
  auto* field = new QWidget;
  QLabel* label = make_elided(Text::caption, Tone::muted);
  label->setText(name);
  QVBoxLayout* column = make_column(field, 0, 4);
  column->addWidget(label);
  column->addWidget(control);
  field->setToolTip(plain_tip(help));
  control->setAccessibleDescription(help);
  return field;
}

QVBoxLayout* make_column(QWidget* owner, int margin, int spacing) {
  return make_box<QVBoxLayout>(owner, margin, spacing);
}

QHBoxLayout* make_row(QWidget* owner, int margin, int spacing) {
  return make_box<QHBoxLayout>(owner, margin, spacing);
}

Segments::Segments(const QString& name, const QStringList& choices, std::function<void(int)> chosen) {
  setProperty("role", "segments");
  setAccessibleName(name);
  setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
  QHBoxLayout* row = make_row(this, 2, 0);
  for (int index = 0; index < choices.size(); ++index) {
    QPushButton* button = make_button(choices[index]);
    button->setProperty("role", "segment");
    button->setCheckable(true);
    button->setAutoExclusive(true);
    button->setChecked(index == 0);
    connect(button, &QPushButton::toggled, this, [chosen, index](bool on) {
      if (on) {
        chosen(index);
      }
    });
    row->addWidget(button);
    buttons_ << button;
  }
}

int Segments::current() const {
  return static_cast<int>(std::ranges::find_if(buttons_, &QPushButton::isChecked) - buttons_.begin());
}

void Segments::choose(int index) {
  buttons_.at(index)->setChecked(true);
}

Notice::Notice(bool dismissible) : label_(make_paragraph({}, Text::body, Tone::bad)) {
  setProperty("role", "notice");
  label_->setAccessibleName("Problem");
  QHBoxLayout* row = make_row(this, 8, 8);
  row->setContentsMargins(12, 8, 8, 8);
  row->addWidget(label_, 1);
  if (dismissible) {
    QPushButton* dismiss = make_button("Dismiss", Button::quiet);
    connect(dismiss, &QPushButton::clicked, this, [this] { set_text({}); });
    row->addWidget(dismiss);
  }
  hide();
}

void Notice::set_text(const QString& text) {
  // A compiler's log can run to pages.
  constexpr qsizetype maximum = 600;
  label_->setText(text.size() > maximum ? text.left(maximum) + "…" : text);
  setHidden(text.isEmpty());
}

} // namespace ridgeline::widgets
