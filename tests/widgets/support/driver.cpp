#include "tests/widgets/support/driver.h"

#include "core/base/files/file.h"
#include "widgets/theme/colours.h"

#include <QAbstractButton>
#include <QApplication>
#include <QSettings>
#include <QtTest/qtestkeyboard.h>
#include <QtTest/qtestmouse.h>

#include <clocale>

void PrintTo(const QString& text, std::ostream* out) {
  *out << '"' << text.toStdString() << '"';
}

namespace ridgeline::driver {

bool eventually(const std::function<bool()>& holds) {
  return QTest::qWaitFor(holds, 120'000);
}

QWidget* look_for(QWidget& root, const QString& name, const QMetaObject& kind) {
  for (QWidget* widget : root.findChildren<QWidget*>()) {
    const auto* button = qobject_cast<QAbstractButton*>(widget);
    const bool by_text = button != nullptr && widget->accessibleName().isEmpty();
    if (widget->isVisible() && kind.cast(widget) != nullptr &&
        (by_text ? button->text() : widget->accessibleName()) == name) {
      return widget;
    }
  }
  return nullptr;
}

std::string text_of(QWidget& root, const QString& name) {
  const QWidget* widget = look_for(root, name);
  return widget == nullptr
             ? ""
             : (widget->property("text").toString() + widget->property("plainText").toString()).toStdString();
}

void click(QWidget& root, const QString& name) {
  QWidget* button = nullptr;
  if (!eventually([&] {
        button = look_for(root, name, QAbstractButton::staticMetaObject);
        return button != nullptr && button->isEnabled();
      })) {
    throw std::runtime_error("the button '" + name.toStdString() + "' never became ready");
  }
  QTest::mouseClick(button, Qt::LeftButton, {}, {8, button->height() / 2});
}

void type(QWidget& root, const QString& name, const QString& text) {
  auto* box = &find<QWidget>(root, name);
  QTest::keyClick(box, Qt::Key_A, Qt::ControlModifier);
  QTest::keyClick(box, Qt::Key_Delete);
  QTest::keyClicks(box, text);
}

namespace {

class FreshSettings : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo&) override { QSettings().clear(); }
};

} // namespace
} // namespace ridgeline::driver

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  const ridgeline::TemporaryFolder home;
  qputenv("QT_QPA_PLATFORM", "offscreen");
  qputenv("XDG_CONFIG_HOME", home.path().c_str());
  qputenv("XDG_DATA_HOME", home.path().c_str());
  qputenv("XDG_CACHE_HOME", home.path().c_str());
  qunsetenv("RIDGELINE_DB");

  const QApplication application(argc, argv);
  std::setlocale(LC_NUMERIC, "C");
  QApplication::setOrganizationName("ridgeline");
  ridgeline::widgets::apply_theme(ridgeline::widgets::Theme::light);
  testing::UnitTest::GetInstance()->listeners().Append(new ridgeline::driver::FreshSettings);
  return RUN_ALL_TESTS();
}
