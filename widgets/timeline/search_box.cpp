#include "widgets/timeline/search_box.h"

#include "core/base/units.h"
#include "core/profiler/trace/names.h"
#include "widgets/theme/controls.h"
#include "widgets/timeline/timeline_chart.h"

#include <QGuiApplication>

namespace ridgeline::widgets {
namespace {

bool is_listed_as(std::string_view name, std::string_view listed) {
  const std::string plain = trace::demangled(name);
  return name == listed || plain == listed || trace::short_name(plain) == listed ||
         trace::without_version(name) == listed;
}

} // namespace

SearchBox::SearchBox(TimelineChart& chart)
    : chart_(chart), count_(make_label({}, Text::caption, Tone::muted)),
      edit_(make_edit("Search the trace", {}, "Search names (Ctrl+F)")),
      previous_(make_button("Previous", Button::quiet)), next_(make_button("Next", Button::quiet)) {
  count_->setAccessibleName("Matches");
  edit_->setFixedWidth(240);
  edit_->setClearButtonEnabled(true);
  previous_->setToolTip("Shift+Enter");
  next_->setToolTip("Enter");
  setFocusProxy(edit_);
  QHBoxLayout* row = make_row(this, 0, 4);
  row->setContentsMargins(0, 0, 0, 4);
  row->addWidget(edit_);
  row->addSpacing(4);
  row->addWidget(count_);
  row->addWidget(previous_);
  row->addWidget(next_);
  connect(edit_, &QLineEdit::textChanged, this, [this] { search(false); });
  connect(edit_, &QLineEdit::returnPressed, this,
          [this] { step(!QGuiApplication::keyboardModifiers().testFlag(Qt::ShiftModifier)); });
  connect(previous_, &QPushButton::clicked, this, [this] { step(false); });
  connect(next_, &QPushButton::clicked, this, [this] { step(true); });
  search(false);
}

void SearchBox::clear() {
  edit_->clear();
}

void SearchBox::jump_to(const QString& name) {
  edit_->setText(name);
  edit_->setCursorPosition(0);
  chart_.select({});
  search(true);
  step(true);
}

void SearchBox::search(bool whole_name) {
  const QString words = edit_->text();
  const auto show_found = [this](const std::shared_ptr<const Matches>& matches) {
    const std::int64_t count = matches ? matches->count : 0;
    chart_.set_matches(matches);
    count_->setText(!matches ? "" : count == 0 ? "No match" : qs(format_count(count) + " found"));
    previous_->setVisible(count > 0);
    next_->setVisible(count > 0);
    if (std::exchange(step_when_found_, false)) {
      step(true);
    }
  };
  step_when_found_ = false;
  if (words.isEmpty()) {
    job_.cancel();
    show_found(nullptr);
    return;
  }
  job_.run(
      [searched = chart_.scene().trace, words, whole_name] {
        const std::string listed = words.toStdString();
        return std::make_shared<const Matches>(find_named(searched, [&](std::string_view name) {
          return whole_name ? is_listed_as(name, listed)
                            : qs(trace::demangled(name)).contains(words, Qt::CaseInsensitive);
        }));
      },
      show_found, [this](const std::string& message) { count_->setText(sentence(message)); });
}

void SearchBox::step(bool forward) {
  const Scene& scene = chart_.scene();
  step_when_found_ = job_.busy();
  if (!scene.matches || job_.busy()) {
    return;
  }
  const auto from = scene.selected.empty() ? std::nullopt : std::optional(scene.selected.front());
  const std::int64_t time_ns = scene.range.value_or(scene.viewport.shown()).from_ns;
  if (const std::optional<Spot> spot = next_match(scene.trace, *scene.matches, from, time_ns, forward)) {
    chart_.reveal(*spot);
    chart_.select(spot);
  }
}

} // namespace ridgeline::widgets
