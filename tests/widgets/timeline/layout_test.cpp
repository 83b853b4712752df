// The timeline's plain functions: the viewport, the ruler, the rows, a lane's coverage and finding events.
#include "core/profiler/trace/builder.h"
#include "widgets/timeline/finding.h"
#include "widgets/timeline/painting/coverage.h"
#include "widgets/timeline/rows.h"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

namespace ridgeline::widgets {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using trace::Kind;
using trace::Role;

constexpr std::int64_t epoch_ns = 1'700'000'000'000'000'000;
constexpr std::int64_t hour_ns = 3'600'000'000'000;

Viewport whole(TimeRange bounds, double width) {
  Viewport viewport{.bounds = bounds, .width = width};
  viewport.show(bounds);
  return viewport;
}

TEST(Viewport, ZoomsFromHoursToNanosecondsAboutTheCursor) {
  Viewport viewport = whole({epoch_ns, epoch_ns + 4 * hour_ns}, 1000);
  for (int i = 0; i < 200; ++i) {
    viewport.zoom(1.4, 250);
  }
  EXPECT_EQ(viewport.span_ns, 10);
  EXPECT_NEAR(viewport.x_of(epoch_ns + hour_ns), 250, 2);
  EXPECT_DOUBLE_EQ(viewport.x_of(epoch_ns + hour_ns + 1) - viewport.x_of(epoch_ns + hour_ns), 100);
}

TEST(Viewport, StaysInsideTheTrace) {
  Viewport viewport = whole({1000, 2000}, 100);
  viewport.zoom(4, 50);
  viewport.pan(1e9);
  EXPECT_EQ(viewport.from_ns, 1750);
  viewport.pan(-1e9);
  EXPECT_EQ(viewport.from_ns, 1000);
  viewport.zoom(1e-3, 100);
  EXPECT_THAT(viewport, FieldsAre(TimeRange{1000, 2000}, 1000, 0, 1000, 100));
}

TEST(Ruler, CountsFromARoundBaseOnceZoomedIn) {
  Viewport viewport = whole({epoch_ns, epoch_ns + hour_ns}, 400);
  EXPECT_EQ(ruler_of(viewport, 100).ticks.at(1).label, "1000 s");
  viewport.show({epoch_ns + 12'345'000'110, epoch_ns + 12'345'000'190});
  const Ruler ruler = ruler_of(viewport, 100);
  EXPECT_EQ(ruler.base, "12.345 s");
  ASSERT_EQ(ruler.ticks.size(), 4);
  EXPECT_THAT(ruler.ticks[0], FieldsAre(epoch_ns + 12'345'000'120, "+120 ns"));
}

TEST(Coverage, AgreesWithASumOverEveryEventAtEveryZoom) {
  trace::Builder builder;
  const std::uint32_t track = builder.track(builder.process(1), Role::thread, 1);
  std::mt19937 random(1);
  for (std::int64_t i = 0, now_ns = epoch_ns; i < 50'000; ++i) {
    const auto length_ns = static_cast<std::int64_t>(1 + random() % (i % 997 == 0 ? 400'000 : 100));
    builder.add(track, {.start_ns = now_ns, .duration_ns = length_ns});
    now_ns += length_ns + static_cast<std::int64_t>(random() % (i % 4001 == 0 ? 900'000 : 100));
  }
  const trace::Trace trace = std::move(builder).finish();
  const trace::Lane& lane = trace.tracks[0].lanes[0];
  Coverage coverage;
  for (Viewport view = whole({trace.first_ns, trace.last_ns}, 500); view.span_ns > 100; view.zoom(3, 170)) {
    double narrow = 0;
    std::vector<std::uint32_t> wide;
    for (std::uint32_t i = 0; i < lane.events.size(); ++i) {
      const double left = view.x_of(lane.events[i].start_ns);
      const double right = view.x_of(lane.events[i].end_ns());
      if (right - left < Coverage::min_box) {
        narrow += std::clamp(right, 0.0, 500.0) - std::clamp(left, 0.0, 500.0);
      } else if (right > 0 && left <= 500) {
        wide.push_back(i);
      }
    }
    cover(lane, view, coverage);
    std::vector<std::uint32_t> boxed;
    std::ranges::transform(coverage.boxes, std::back_inserter(boxed), &Coverage::Box::event);
    EXPECT_EQ(boxed, wide) << view.span_ns;
    EXPECT_NEAR(std::accumulate(coverage.busy.begin(), coverage.busy.end(), 0.0), narrow, 1) << view.span_ns;
  }
}

TEST(Coverage, ADenseRowShowsHowBusyItIsAndItsGaps) {
  trace::Builder builder;
  const std::uint32_t track = builder.track(builder.process(1), Role::stream, 1);
  for (std::int64_t now_ns = 0; now_ns < 1'000'000; now_ns += 10) {
    if (now_ns < 400'000 || now_ns >= 600'000) {
      builder.add(track, {.start_ns = now_ns, .duration_ns = now_ns < 400'000 ? 2 : 9});
    }
  }
  const trace::Trace trace = std::move(builder).finish();
  Coverage coverage;
  cover(trace.tracks[0].lanes[0], whole({0, 1'000'000}, 100), coverage);
  EXPECT_NEAR(coverage.busy[20], 0.2, 0.01);
  EXPECT_EQ(coverage.busy[50], 0);
  EXPECT_NEAR(coverage.busy[80], 0.9, 0.01);
}

// Two processes that both use correlation 7. Each has the tracks: ranges (two lanes), calls, a stream.
trace::Trace two_ranks() {
  trace::Builder builder;
  for (const std::int64_t rank : {0, 1}) {
    const std::uint32_t process = builder.process(rank);
    const std::uint32_t thread = builder.track(process, Role::thread, 1);
    builder.add(thread, {0, 1000, builder.name("step")});
    builder.add(thread, {100, 200, builder.name("layer")});
    builder.add(builder.track(process, Role::api, 1),
                {150 - rank, 20, builder.name("launch"), 0, 7, Kind::api});
    builder.add(builder.track(process, Role::stream, 7, 0),
                {500, 1, builder.name("gemm"), 0, 7, Kind::kernel});
  }
  return std::move(builder).finish();
}

TEST(Rows, PinnedOnesStayOnTopAndFoldedOnesShrink) {
  const Rows rows = rows_of(two_ranks(), {.processes = {1}, .tracks = {0}, .pinned = {5}});
  EXPECT_THAT(rows.of_track, ElementsAre(2, 3, 4, -1, -1, 0));
  EXPECT_EQ(rows.rows[2].lanes, 1);
  EXPECT_EQ(rows.at(3, 30)->index, 5);
  EXPECT_EQ(rows.at(rows.pinned_height, 30), &rows.rows[2]);
  EXPECT_EQ(rows.at(rows.height, 0), nullptr);
}

TEST(Finding, TiesWorkToTheCallOfItsOwnProcess) {
  EXPECT_THAT(links_of(two_ranks()), ElementsAre(FieldsAre(149, Spot{4, 0, 0}, Spot{5, 0, 0}),
                                                 FieldsAre(150, Spot{1, 0, 0}, Spot{2, 0, 0})));
  EXPECT_THAT(events_around(two_ranks(), {4, 0, 0}), ElementsAre(Spot{3, 1, 0}, Spot{3, 0, 0}));
}

TEST(Finding, AnEventThinnerThanAPixelCanBeHit) {
  const trace::Trace trace = two_ranks();
  EXPECT_EQ(event_near(trace.tracks[2].lanes[0], whole({0, 1000}, 100), 48), 0);
  EXPECT_EQ(event_near(trace.tracks[2].lanes[0], whole({0, 1000}, 100), 44), std::nullopt);
}

TEST(Finding, StepsThroughMatchesThatStartTogetherAndGoesRound) {
  const trace::Trace trace = two_ranks();
  const Matches found = find_named(trace, [](std::string_view name) { return name.starts_with("la"); });
  EXPECT_EQ(found.count, 4);
  std::vector<std::uint32_t> tracks;
  for (std::optional<Spot> at; tracks.size() < 5; tracks.push_back(at->track)) {
    at = next_match(trace, found, at, 0, true);
  }
  EXPECT_THAT(tracks, ElementsAre(0, 3, 4, 1, 0));
  EXPECT_EQ(next_match(trace, found, Spot{0, 1, 0}, 0, false), (Spot{1, 0, 0}));
}

} // namespace
} // namespace ridgeline::widgets
