// The window's figures for `./dev bench`, as one JSON object.
//
//   window_bench                               {startup_s, startup_100k_s, frame_p95_ms_100k, ...}
//   window_bench tune DB SECONDS TASK_WORDS…   runs that study in the shown window; {study}
//   window_bench timeline EVENTS               {first_picture_s, zooms, ...} for a trace of that many
//   window_bench library DB                    {startup_s, keystroke_p95_ms} in the Library view
//
// TASK_WORDS may include --threads N and --seed N. With no display, the window is drawn off screen.
#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/files/file.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/tuner/study/study.h"
#include "tests/gui/bench/timeline_bench.h"
#include "tests/widgets/support/sample_study.h"
#include "widgets/live/live_chart.h"
#include "widgets/space/parallel_chart.h"
#include "widgets/space/space_view.h"
#include "widgets/window/main_window.h"

#include <QApplication>
#include <QLineEdit>
#include <QMouseEvent>
#include <QScrollBar>
#include <QTableView>

#include <fmt/core.h>

#include <clocale>

namespace {

using namespace ridgeline;

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values.at(static_cast<std::size_t>(std::ceil(share * static_cast<double>(values.size()))) - 1);
}

void run_until(const std::function<bool()>& holds) {
  while (!holds()) {
    QApplication::processEvents(QEventLoop::WaitForMoreEvents);
  }
}

template <typename Kind>
Kind& named(const QWidget& window, const char* name) {
  for (Kind* widget : window.findChildren<Kind*>()) {
    if (widget->accessibleName() == name) {
      return *widget;
    }
  }
  throw InternalError(std::string("the window has no ") + name);
}

// From launch until the program has read every trial, saved its picture and exited: the median of five.
double startup_s(const std::filesystem::path& library) {
  std::vector<double> times_s;
  for (int run = 0; run < 5; ++run) {
    const double start_s = now_s();
    run_tool({sibling_program("ridgeline-gui"), library, "--size", "1440x880", "--screenshot",
              library.string() + ".png"});
    times_s.push_back(now_s() - start_s);
  }
  return quantile(times_s, 0.5);
}

// Drags along the result's axis and then along knobs' axes. A frame runs from the move of the mouse until the
// filter's words, the table and the charts that follow the brush have all been painted.
double brush_p95_ms(widgets::MainWindow& window) {
  const auto& view = dynamic_cast<widgets::SpaceView&>(*window.view());
  auto& chart = dynamic_cast<widgets::ParallelChart&>(*window.view()->chart());
  const widgets::Selection& selection = window.workspace().selection();
  const auto send = [&chart](QEvent::Type type, const QPointF& at) {
    QMouseEvent event(type, at, chart.mapToGlobal(at),
                      type == QEvent::MouseMove ? Qt::NoButton : Qt::LeftButton,
                      type == QEvent::MouseButtonRelease ? Qt::NoButton : Qt::LeftButton, {});
    QApplication::sendEvent(&chart, &event);
  };

  std::vector<double> times_ms;
  const widgets::AxesLayout layout = chart.axes();
  for (const std::size_t axis : {20, 3, 11, 17}) {
    send(QEvent::MouseButtonPress, layout.point(axis, 1.01));
    constexpr int moves = 60;
    for (int move = 1; move < moves; ++move) {
      const widgets::Filter before = selection.filter();
      const double start_s = now_s();
      send(QEvent::MouseMove, layout.point(axis, 1 - static_cast<double>(move) / moves));
      run_until([&] { return !view.survey().slicing(); });
      for (int round = 0; round < 4; ++round) {
        QApplication::processEvents();
      }
      // A move between two values of a knob changes nothing, and would flatter the figure.
      if (selection.filter() != before) {
        times_ms.push_back(1e3 * (now_s() - start_s));
      }
    }
    send(QEvent::MouseButtonRelease, layout.point(axis, 0));
  }
  return quantile(times_ms, 0.95);
}

void measure_window(const std::filesystem::path& folder) {
  for (const auto& [name, trials] : {std::pair("short.db", 500), {"long.db", 100'000}}) {
    store::Library library(folder / name);
    samples::store_long_study(library, trials);
  }
  const double short_s = startup_s(folder / "short.db");
  const double long_s = startup_s(folder / "long.db");

  widgets::MainWindow window({.library = folder / "long.db"});
  window.resize(1440, 880);
  window.show();
  run_until([&] { return window.settled(); });
  auto& chart = dynamic_cast<widgets::LiveChart&>(*window.view()->chart());
  QScrollBar& bar = *named<QTableView>(window, "Trials").verticalScrollBar();
  auto& filter = named<QLineEdit>(window, "Filter trials");
  const std::vector<std::pair<const char*, std::function<void(int)>>> gestures{
      {"select", [&](int i) { window.workspace().selection().pick(1 + i * 1'999); }},
      {"scroll", [&](int i) { bar.setValue(i * 1'777); }},
      {"redraw", [&](int i) { chart.set_logarithmic(i % 2 == 0); }},
      {"filter", [&](int i) { filter.setText(QString("k%1>2 gflops>%2").arg(i % 20).arg(i)); }}};

  // A frame is the gesture and all the layout and painting that it leads to.
  std::vector<double> all_ms;
  std::string each;
  for (const auto& [name, gesture] : gestures) {
    std::vector<double> times_ms;
    for (int i = 0; i < 50; ++i) {
      const double start_s = now_s();
      gesture(i);
      for (int round = 0; round < 4; ++round) {
        QApplication::processEvents();
      }
      times_ms.push_back(1e3 * (now_s() - start_s));
    }
    all_ms.insert(all_ms.end(), times_ms.begin(), times_ms.end());
    each += fmt::format(R"(, "{}_p95_ms_100k": {:.1f})", name, quantile(times_ms, 0.95));
  }
  window.workspace().selection().set_filter({});
  run_until([&] { return window.settled(); });
  const double opened_s = now_s();
  window.show_view("space");
  run_until([&] { return window.settled(); });
  each += fmt::format(R"(, "space_ready_s_100k": {:.3f})", now_s() - opened_s);
  each += fmt::format(R"(, "brush_p95_ms_100k": {:.1f})", brush_p95_ms(window));
  fmt::print(R"({{"startup_s": {:.3f}, "startup_100k_s": {:.3f}, "frame_p95_ms_100k": {:.1f}{}}})"
             "\n",
             short_s, long_s, quantile(all_ms, 0.95), each);
}

void measure_library(const std::filesystem::path& library) {
  const double up_s = startup_s(library);
  widgets::MainWindow window({.library = library, .view = "library"});
  window.resize(1440, 880);
  window.show();
  run_until([&] { return window.settled(); });
  auto& search = named<QLineEdit>(window, "Search the results");
  std::vector<double> times_ms;
  for (const QString words : {"matmul 500x64 f32", "cpu m=777", "tuned here 1"}) {
    for (qsizetype typed = 0; typed <= words.size(); ++typed) {
      const double start_s = now_s();
      search.setText(words.left(typed));
      for (int round = 0; round < 4; ++round) {
        QApplication::processEvents();
      }
      times_ms.push_back(1e3 * (now_s() - start_s));
    }
  }
  fmt::print("{{\"startup_s\": {:.3f}, \"keystroke_p95_ms\": {:.1f}}}\n", up_s, quantile(times_ms, 0.95));
}

void tune_in_window(const std::vector<std::string>& words) {
  study::StudyPlan plan{.budget = {.time_s = std::stod(words[2])}};
  std::vector<std::string> task;
  for (std::size_t i = 3; i < words.size(); ++i) {
    if (words[i] == "--threads") {
      plan.threads = std::stoi(words.at(++i));
    } else if (words[i] == "--seed") {
      plan.seed = std::stoull(words.at(++i));
    } else {
      task.push_back(shell_quote(words[i]));
    }
  }
  plan.task = parse_task_text(join(task, " "));

  const store::Library checked(words[1]);
  widgets::MainWindow window({.library = words[1]});
  window.resize(1440, 880);
  window.show();
  run_until([&] { return window.settled(); });
  widgets::Workspace& workspace = window.workspace();
  Q_EMIT workspace.study_wanted(workspace.control().start(plan));
  const store::Study& shown = workspace.selection().study();
  run_until([&] { return !workspace.control().busy() && !is_live(shown.state); });
  if (shown.state == store::State::failed) {
    throw WorkError(shown.message);
  }
  fmt::print("{{\"study\": {}}}\n", shown.id);
}

} // namespace

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    const bool timeline = words.size() == 2 && words[0] == "timeline" && parse_integer(words[1]) > 0;
    const bool library = words.size() == 2 && words[0] == "library";
    if (!words.empty() && !timeline && !library && (words[0] != "tune" || words.size() < 4)) {
      throw InputError("usage: window_bench [tune DB SECONDS TASK_WORDS... | timeline EVENTS | library DB]");
    }
    const TemporaryFolder folder;
    qputenv("XDG_CONFIG_HOME", folder.path().c_str());
    if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY")) {
      qputenv("QT_QPA_PLATFORM", "offscreen");
    }
    int qt_argc = 1;
    const QApplication application(qt_argc, argv);
    std::setlocale(LC_NUMERIC, "C");
    QApplication::setOrganizationName("ridgeline");
    timeline        ? bench::measure_timeline(folder.path(), std::stoll(words[1]))
    : library       ? measure_library(words[1])
    : words.empty() ? measure_window(folder.path())
                    : tune_in_window(words);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "window_bench: {}\n", error.what());
    return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
  }
}
