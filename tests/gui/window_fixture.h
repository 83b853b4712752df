// The whole window on a library of its own, and what a user does to it.
#pragma once

#include "core/base/files/file.h"
#include "core/library/store/library.h"
#include "tests/widgets/support/driver.h"
#include "widgets/window/main_window.h"

#include <QAbstractItemView>
#include <QApplication>
#include <QDropEvent>
#include <QMenuBar>
#include <QMimeData>
#include <QtTest/qtestmouse.h>

namespace ridgeline::widgets {

class WindowTest : public testing::Test {
protected:
  void open(MainWindow::Setup setup = {}) {
    setup.library = path;
    window.emplace(setup);
    window->resize(1280, 720);
    window->show();
    ASSERT_TRUE(driver::eventually([&] { return window->settled(); }));
  }

  bool settles() {
    return driver::eventually([&] { return window->settled(); });
  }
  Selection& selection() { return window->workspace().selection(); }
  std::string text(const QString& name) { return driver::text_of(*window, name); }
  void click(const QString& name) { driver::click(*window, name); }
  void type(const QString& name, const QString& words) { driver::type(*window, name, words); }
  bool reaches(const std::string& state) {
    return driver::eventually([&] { return text("Study state") == state; });
  }
  bool has_trials(std::int64_t count) {
    return driver::eventually([&] { return std::ssize(selection().trials()) >= count; });
  }
  void click_row(const QString& name, int row) {
    auto& view = driver::find<QAbstractItemView>(*window, name);
    QTest::mouseClick(view.viewport(), Qt::LeftButton, {},
                      view.visualRect(view.model()->index(row, 0)).center());
  }
  // Opens each menu on the way, since some fill themselves as they open.
  void choose(const QStringList& entries) {
    QWidget* menu = window->menuBar();
    for (const QString& entry : entries) {
      const QList<QAction*> actions = menu->actions();
      const auto found = std::ranges::find_if(actions, [&](const QAction* action) {
        return action->text().remove('&').section('\t', 0, 0) == entry;
      });
      ASSERT_TRUE(found != actions.end() && (*found)->isEnabled()) << entry.toStdString();
      if (QMenu* next = (*found)->menu()) {
        Q_EMIT next->aboutToShow();
        menu = next;
      } else {
        (*found)->trigger();
      }
    }
  }
  void fill_in_small_matmul(const QString& trials) {
    click("New study");
    for (const char* key : {"matmul m", "matmul n", "matmul k"}) {
      type(key, "48");
    }
    type("Seconds", "");
    type("Trials", trials);
  }
  void drop(const std::filesystem::path& file) {
    QMimeData mime;
    mime.setUrls({QUrl::fromLocalFile(file.c_str())});
    QDragEnterEvent enter({9, 9}, Qt::CopyAction, &mime, Qt::LeftButton, {});
    QApplication::sendEvent(&*window, &enter);
    QDropEvent release({9, 9}, Qt::CopyAction, &mime, Qt::LeftButton, {});
    QApplication::sendEvent(&*window, &release);
  }

  TemporaryFolder folder;
  std::filesystem::path path = folder.path() / "library.db";
  store::Library library{path};
  std::optional<MainWindow> window;
};

} // namespace ridgeline::widgets
