// The small controls that every view is made of, with the roles that resources/theme.qss styles. Labels made
// here show plain text only, so a task's text is never taken for markup.
#pragma once

#include <QBoxLayout>
#include <QComboBox>
#include <QFrame>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

#include <functional>
#include <string>

class QPlainTextEdit;
class QScrollArea;

namespace ridgeline::widgets {

enum class Text { body, caption, section, subheading, heading, title, figure, code };
enum class Tone { plain, muted, accent, good, bad };
enum class Button { normal, primary, quiet };

[[nodiscard]] inline QString qs(const std::string& text) {
  return QString::fromStdString(text);
}
// Core's messages start in lower case, to follow "ridgeline: ". This makes one a sentence.
[[nodiscard]] QString sentence(const std::string& message);
// A tooltip that shows `text` as it is.
[[nodiscard]] QString plain_tip(const QString& text);

// A menu entry that shows `text` as it is, shortened if it is very long.
[[nodiscard]] QString menu_text(QString text);

[[nodiscard]] QFont font_for(Text kind);
void set_tone(QWidget* widget, Tone tone);
[[nodiscard]] QColor colour_of(Tone tone);

[[nodiscard]] QLabel* make_label(const QString& text = {}, Text kind = Text::body, Tone tone = Tone::plain);
// A label that wraps, and whose text can be selected.
[[nodiscard]] QLabel* make_paragraph(const QString& text = {}, Text kind = Text::body,
                                     Tone tone = Tone::muted);
// A label that takes what width there is, and ends in "…" where that is too little.
[[nodiscard]] QLabel* make_elided(Text kind, Tone tone = Tone::plain);
[[nodiscard]] QLabel* make_badge();
// Hides the label when there is no text.
void show_text(QLabel* label, const QString& text);

[[nodiscard]] QPushButton* make_button(const QString& text, Button kind = Button::normal);
// Does what the action does, and is hidden or disabled with it.
[[nodiscard]] QPushButton* make_button(QAction* action, Button kind = Button::normal);
[[nodiscard]] QLineEdit* make_edit(const QString& name, const QString& text = {}, const QString& hint = {});
[[nodiscard]] QComboBox* make_combo(const QString& name, const QStringList& choices = {});
[[nodiscard]] QPlainTextEdit* make_code_box(const QString& name, bool read_only);

// `role` is one of the style sheet's: "panel", "bar", "side", "drop".
[[nodiscard]] QFrame* make_frame(const char* role = "panel");
[[nodiscard]] QScrollArea* make_scroller(QWidget* content);
// A control under its name.
[[nodiscard]] QWidget* make_field(const QString& name, QWidget* control, const QString& help = {});

// With no `owner`, a layout to nest in another.
QVBoxLayout* make_column(QWidget* owner, int margin, int spacing);
QHBoxLayout* make_row(QWidget* owner, int margin, int spacing);

// A row of buttons of which one is on.
class Segments : public QFrame {
public:
  Segments(const QString& name, const QStringList& choices, std::function<void(int)> chosen);
  [[nodiscard]] int current() const;
  // Calls `chosen`, as a click would.
  void choose(int index);

private:
  QList<QPushButton*> buttons_;
};

// An error, shown in place. It is hidden while it has no text.
class Notice : public QFrame {
public:
  explicit Notice(bool dismissible);
  void set_text(const QString& text);
  [[nodiscard]] QString text() const { return label_->text(); }

private:
  QLabel* label_;
};

} // namespace ridgeline::widgets
