#include "tests/gui/bench/timeline_bench.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/profiler/importers/traces.h"
#include "core/profiler/trace/builder.h"
#include "widgets/state/view.h"
#include "widgets/timeline/timeline_chart.h"
#include "widgets/window/main_window.h"

#include <QApplication>
#include <QWheelEvent>

#include <fmt/core.h>

#include <random>

namespace ridgeline::bench {
namespace {

// Six threads launch kernels from ranges nested three deep, so all the rows on show are full at every zoom.
trace::Trace training_trace(std::int64_t events) {
  constexpr int threads = 6;
  trace::Builder builder;
  std::vector<trace::TextId> names;
  for (int i = 0; i < 500; ++i) {
    names.push_back(builder.name(fmt::format("model.layer_{}.forward_and_backward", i)));
  }
  std::mt19937 random(1);
  const auto up_to = [&](std::uint32_t maximum) { return static_cast<std::int64_t>(1 + random() % maximum); };
  std::uint32_t launches = 0;
  for (int thread = 0; thread < threads; ++thread) {
    const std::uint32_t process = builder.process(thread);
    const std::uint32_t ranges = builder.track(process, trace::Role::thread, 1);
    const std::uint32_t calls = builder.track(process, trace::Role::api, 1);
    const std::uint32_t stream = builder.track(process, trace::Role::stream, 7, 0);
    std::int64_t added = 0;
    std::int64_t now_ns = 1'700'000'000'000'000'000;
    const auto add = [&](std::uint32_t track, std::int64_t start_ns, std::int64_t length_ns,
                         trace::Kind kind) {
      builder.add(track, {start_ns, length_ns, names[random() % names.size()], 0,
                          track == ranges ? 0 : launches, kind});
      ++added;
    };
    for (std::int64_t step = 0, step_ns = now_ns; added < events / threads; ++step) {
      const std::int64_t layer_ns = now_ns;
      for (int operation = 0; operation < 8; ++operation, ++launches) {
        const std::int64_t length_ns = 4000 + up_to(16'000);
        add(ranges, now_ns, length_ns, trace::Kind::push_pop);
        add(calls, now_ns + 500, 1000 + up_to(2000), trace::Kind::api);
        add(stream, now_ns + 3500, up_to(length_ns), trace::Kind::kernel);
        now_ns += length_ns + up_to(2000);
      }
      add(ranges, layer_ns, now_ns - layer_ns, trace::Kind::push_pop);
      if (step % 50 == 49 || added >= events / threads) {
        add(ranges, step_ns, now_ns - step_ns, trace::Kind::push_pop);
        step_ns = now_ns += up_to(1'000'000);
      }
    }
  }
  return std::move(builder).finish();
}

void wait_until(const std::function<bool()>& holds) {
  while (!holds()) {
    QApplication::processEvents(QEventLoop::WaitForMoreEvents);
  }
}

// A frame is one turn of the wheel, and all the painting that it leads to.
double frame_ms(widgets::TimelineChart& chart, Qt::KeyboardModifier key, int turn) {
  const QPointF at(chart.width() * 0.55, chart.height() * 0.5);
  QWheelEvent event(at, chart.mapToGlobal(at), {}, {0, turn}, Qt::NoButton, key, Qt::NoScrollPhase, false);
  const double start_s = now_s();
  QApplication::sendEvent(&chart, &event);
  QApplication::processEvents();
  QApplication::processEvents();
  return 1e3 * (now_s() - start_s);
}

} // namespace

void measure_timeline(const std::filesystem::path& folder, std::int64_t events) {
  const std::filesystem::path path = folder / "long.trace";
  importers::write_native(training_trace(events), path);

  const double start_s = now_s();
  widgets::MainWindow window({.library = folder / "empty.db", .files = {path}});
  window.resize(1920, 1080);
  window.show();
  wait_until([&] { return window.view() != nullptr && window.view()->chart() != nullptr; });
  QApplication::processEvents();
  window.repaint();
  const double first_picture_s = now_s() - start_s;
  wait_until([&] { return window.settled(); });
  const double settled_s = now_s() - start_s;

  auto& chart = dynamic_cast<widgets::TimelineChart&>(*window.view()->chart());
  std::vector<std::string> zooms;
  for (; chart.scene().viewport.span_ns > 20; frame_ms(chart, Qt::ControlModifier, 240)) {
    std::vector<double> times_ms;
    for (int frame = 0; frame < 40; ++frame) {
      times_ms.push_back(frame < 20 ? frame_ms(chart, Qt::ShiftModifier, frame < 10 ? -120 : 120)
                                    : frame_ms(chart, Qt::ControlModifier, frame < 30 ? 24 : -24));
    }
    std::ranges::sort(times_ms);
    zooms.push_back(fmt::format(R"({{"span_ns": {:.0f}, "median_ms": {:.1f}, "p95_ms": {:.1f}}})",
                                chart.scene().viewport.span_ns, times_ms[20], times_ms[37]));
  }
  fmt::print(R"({{"events": {}, "bytes": {}, "first_picture_s": {:.3f}, "settled_s": {:.3f}, "zooms": [{}]}})"
             "\n",
             chart.scene().trace.events(), file_size(path), first_picture_s, settled_s, join(zooms, ", "));
}

} // namespace ridgeline::bench
