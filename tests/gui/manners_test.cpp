// What every view owes its user, with an empty library and with a study: it fits a small screen, and the Tab
// key reaches each of its controls, by name and in reading order.
#include "tests/gui/window_fixture.h"
#include "tests/widgets/support/sample_study.h"
#include "widgets/window/views.h"

#include <QAbstractButton>
#include <QLabel>
#include <QtTest/qtestkeyboard.h>

namespace ridgeline::widgets {
namespace {

class MannersTest : public WindowTest {
protected:
  static std::string name_of(const QWidget* control) {
    const auto* button = qobject_cast<const QAbstractButton*>(control);
    return (control->accessibleName().isEmpty() && button != nullptr ? button->text()
                                                                     : control->accessibleName())
        .toStdString();
  }

  // Tab stops at one button of a group, and the arrow keys go on from there.
  static bool needs_a_stop(const QWidget* widget) {
    const auto* button = qobject_cast<const QAbstractButton*>(widget);
    const bool is_control =
        button != nullptr ? button->isChecked() || (button->group() == nullptr && !button->autoExclusive())
                          : widget->inherits("QLineEdit") || widget->inherits("QComboBox") ||
                                widget->inherits("QPlainTextEdit") || widget->inherits("QListView") ||
                                widget->inherits("QTableView");
    const QWidget* owner = widget->parentWidget();
    return is_control && widget->isVisible() && widget->isEnabled() && !widget->size().isEmpty() &&
           !owner->inherits("QLineEdit") && !owner->inherits("QMenuBar") && !owner->inherits("QTabBar") &&
           !owner->inherits("QComboBox");
  }

  // From the first control until Tab comes round to it again.
  std::vector<QWidget*> tab_stops() {
    driver::find<QAbstractButton>(*window, "New study").setFocus();
    std::vector<QWidget*> stops;
    while (std::ranges::count(stops, window->focusWidget()) == 0) {
      stops.push_back(window->focusWidget());
      QTest::keyClick(stops.back(), Qt::Key_Tab);
    }
    EXPECT_EQ(window->focusWidget(), stops.front()) << "Tab is trapped at " << name_of(stops.back());
    return stops;
  }

  void check_the_keyboard() {
    const std::vector<QWidget*> stops = tab_stops();
    for (const QWidget* widget : window->findChildren<QWidget*>()) {
      EXPECT_TRUE(!needs_a_stop(widget) || std::ranges::count(stops, widget) == 1)
          << "Tab misses " << name_of(widget) << ", a " << widget->metaObject()->className();
    }
    QRect before;
    for (const QWidget* stop : stops) {
      EXPECT_NE(name_of(stop), "") << stop->metaObject()->className();
      const QRect box(stop->mapTo(&*window, QPoint()), stop->size());
      EXPECT_TRUE(box.bottom() > before.bottom() || box.left() >= before.left())
          << "Tab goes back to " << name_of(stop);
      before = box;
    }
  }

  void check_every_view() {
    for (const ViewEntry& entry : views()) {
      SCOPED_TRACE(entry.name);
      window->show_view(entry.name);
      ASSERT_TRUE(settles());
      QApplication::processEvents();
      EXPECT_LE(window->minimumSizeHint().width(), 1280);
      EXPECT_LE(window->minimumSizeHint().height(), 680);
      for (const QLabel* label : window->findChildren<QLabel*>()) {
        EXPECT_FALSE(label->text().contains('`')) << label->text().toStdString();
      }
      check_the_keyboard();
    }
  }
};

TEST_F(MannersTest, HoldInAnEmptyLibrary) {
  open();
  check_every_view();
}

TEST_F(MannersTest, HoldWithAStudy) {
  samples::store_small_study(library);
  open();
  check_every_view();
}

TEST_F(MannersTest, HoldWithATrace) {
  open();
  click("Open a sample");
  ASSERT_TRUE(driver::eventually([&] { return text("Trace") == "pipeline.json"; }) && settles());
  check_the_keyboard();
}

} // namespace
} // namespace ridgeline::widgets
