#include "core/tuner/study/traces/phases.h"

#include <gmock/gmock.h>

namespace ridgeline::study {
namespace {

using testing::FieldsAre;

TEST(Phases, LieEndToEndBeforeTheTrialsEndOnItsWorkersRows) {
  const std::vector<TrialTimes> trials{{1, Status::ok, "a", {1e-6, 2e-6, 3e-6, 4e-6}, 20e-6},
                                       {2, Status::build_error, "b", {.build_s = 5e-6}, 21e-6}};
  const trace::Trace trace = trace_of_phases(trials);
  std::vector<std::tuple<std::string, std::string, std::int64_t, std::int64_t>> spans;
  trace.for_each([&](const trace::Track& track, const trace::Event& event) {
    spans.emplace_back(trace.processes[track.process].name + " " + track.name, trace.text(event.name),
                       event.start_ns, event.end_ns());
  });
  EXPECT_THAT(spans, testing::ElementsAre(FieldsAre("Worker: a Propose", "#1", 10'000, 11'000),
                                          FieldsAre("Worker: a Build", "#1", 11'000, 13'000),
                                          FieldsAre("Worker: a Check", "#1", 13'000, 16'000),
                                          FieldsAre("Worker: a Time", "#1", 16'000, 20'000),
                                          FieldsAre("Worker: b Build", "#2 build_error", 16'000, 21'000)));
}

} // namespace
} // namespace ridgeline::study
