// ridgeline-gui: the window.
#include "app/gui/arguments.h"
#include "core/base/error.h"
#include "core/base/files/outputs.h"
#include "widgets/chart/chart.h"
#include "widgets/window/main_window.h"

#include <QApplication>

#include <clocale>
#include <cstdio>

namespace {

using namespace ridgeline;

bool display_named() {
  return !qEnvironmentVariableIsEmpty("DISPLAY") || !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") ||
         !qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM");
}

// When Qt cannot reach the display it prints a page about plugins and aborts.
void report_lost_display(QtMsgType type, const QMessageLogContext&, const QString& message) {
  static QString cause;
  if (type == QtFatalMsg) {
    std::fprintf(stderr, "ridgeline: cannot open the display (%s); `ridgeline tune` needs none\n",
                 qUtf8Printable((cause.isEmpty() ? message : cause).section('\n', 0, 0).trimmed()));
    std::_Exit(2);
  }
  if (cause.isEmpty() && type != QtDebugMsg) {
    cause = message;
  }
}

// With no desktop, Qt remarks on each thing that a desktop would have given it.
void report_only_errors(QtMsgType type, const QMessageLogContext&, const QString& message) {
  if (type == QtCriticalMsg || type == QtFatalMsg) {
    std::fprintf(stderr, "ridgeline: %s\n", qUtf8Printable(message));
  }
}

void save_screenshot(widgets::MainWindow& window, const std::string& path, bool force) {
  const auto settle = [&window] {
    while (!window.settled()) {
      QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }
  };
  settle();
  if (const QString problem = window.problem(); !problem.isEmpty()) {
    throw InputError(problem.toStdString());
  }
  // Layouts settle through posted events, some of which post others.
  for (int round = 0; round < 4; ++round) {
    QApplication::processEvents();
    settle();
  }
  const QImage picture = window.grab().toImage().convertToFormat(QImage::Format_RGB32);
  // The screenshots of release 0.1 carry no mark, but they start with the same menu bar.
  const auto has_our_menus = [&](const std::filesystem::path& file) {
    const QRect menus(0, 0, 96, 24);
    return QImage(file.c_str(), "PNG").copy(menus).convertToFormat(picture.format()) == picture.copy(menus);
  };
  write_output(path, widgets::png_of(picture).toStdString(), {.force = force, .is_own = has_our_menus});
}

int run(int argc, char** argv) {
  const gui::Arguments arguments = gui::read_arguments({argv + 1, argv + argc});
  if (!arguments.reply.empty()) {
    std::fputs(arguments.reply.c_str(), stdout);
    return 0;
  }
  if (!display_named()) {
    if (arguments.screenshot.empty()) {
      throw InputError("there is no display to open the window on; `ridgeline tune` needs none");
    }
    qputenv("QT_QPA_PLATFORM", "offscreen");
  }

  qInstallMessageHandler(report_lost_display);
  int qt_argc = 1;
  const QApplication application(qt_argc, argv);
  qInstallMessageHandler(QApplication::platformName() == "offscreen" ? report_only_errors : nullptr);
  // Qt adopts the user's locale, but the library and the workers need a point in their numbers.
  std::setlocale(LC_NUMERIC, "C");
  QApplication::setOrganizationName("ridgeline");
  QApplication::setApplicationName("ridgeline");
  // Wayland finds the window's icon by this.
  QApplication::setDesktopFileName("ridgeline");

  std::optional<widgets::Theme> theme;
  if (!arguments.theme.empty()) {
    theme = arguments.theme == "dark" ? widgets::Theme::dark : widgets::Theme::light;
  }
  widgets::MainWindow window({.library = arguments.library,
                              .study = arguments.study,
                              .view = arguments.view,
                              .theme = theme,
                              .files = arguments.files,
                              .filter = arguments.filter,
                              .comparison = arguments.comparison});
  if (arguments.size) {
    window.setWindowState(Qt::WindowNoState);
    window.resize(arguments.size->first, arguments.size->second);
  }
  window.show();
  if (arguments.screenshot.empty()) {
    return QApplication::exec();
  }
  save_screenshot(window, arguments.screenshot, arguments.force);
  return 0;
}

} // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ridgeline: %s\n", error.what());
    return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
  }
}
