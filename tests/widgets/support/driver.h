// Drives widgets as a user does, finding them by the names that a screen reader would speak. driver.cpp also
// has the test programs' `main`, which keeps them off the display and away from the user's settings and
// library.
#pragma once

#include <QWidget>

#include <gmock/gmock.h>

#include <functional>
#include <stdexcept>

void PrintTo(const QString& text, std::ostream* out);

namespace ridgeline::driver {

// Runs the event loop until it holds. Gives false after two minutes.
[[nodiscard]] bool eventually(const std::function<bool()>& holds);

// Among the visible ones, by accessible name or a button's text. Null if there is none.
[[nodiscard]] QWidget* look_for(QWidget& root, const QString& name,
                                const QMetaObject& kind = QWidget::staticMetaObject);

template <typename Kind>
Kind& find(QWidget& root, const QString& name) {
  if (auto* found = dynamic_cast<Kind*>(look_for(root, name, Kind::staticMetaObject))) {
    return *found;
  }
  throw std::runtime_error("nothing on show is called '" + name.toStdString() + "'");
}

// A label's or a box's. Empty if it is not on show.
[[nodiscard]] std::string text_of(QWidget& root, const QString& name);
// Waits for the button to be on show and enabled.
void click(QWidget& root, const QString& name);
// Replaces what a box holds.
void type(QWidget& root, const QString& name, const QString& text);

} // namespace ridgeline::driver
