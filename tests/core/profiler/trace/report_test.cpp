#include "core/base/error.h"
#include "core/profiler/reports/report.h"
#include "core/profiler/trace/lanes.h"
#include "core/profiler/trace/names.h"
#include "tests/core/profiler/trace/reading.h"

#include <gmock/gmock.h>

#include <random>

namespace ridgeline::trace {
namespace {

using testing::ElementsAre;

// Times are in microseconds. Two kernels overlap on one stream, a graph launches two, and one has no launch.
Trace example() {
  std::string text = "[";
  const auto add = [&](const char* cat, const char* name, int start, int duration, int thread,
                       int correlation) {
    text += fmt::format(R"({{"ph":"X","cat":"{}","name":"{}","ts":{},"dur":{},"pid":{},"tid":{},)"
                        R"("args":{{"correlation":{},"bytes":1073741824}}}},)",
                        cat, name, start, duration, thread == 9 ? 9 : 0, thread, correlation);
  };
  add("user_annotation", "step", 0, 100, 9, 0);
  add("cuda_runtime", "cudaGraphLaunch", 1, 2, 9, 1);
  add("kernel", "_Z4gemmIfEvPT_", 10, 10, 7, 1);
  add("kernel", "void gemm<double>(double*)", 18, 12, 7, 1);
  add("kernel", "ncclAllReduce", 25, 15, 8, 2);
  add("cpu_op", "load batch", 35, 50, 9, 0);
  add("cuda_runtime", "cudaMemcpy", 99, 5, 9, 3);
  add("gpu_memcpy", "copy", 90, 10, 7, 3);
  return read_text(text);
}

// Those columns of each row, as people read them.
std::vector<std::string> rows(const Report& report, const std::vector<std::string>& columns) {
  std::vector<std::string> lines;
  for (const std::vector<Cell>& row : report.rows) {
    std::string& line = lines.emplace_back();
    for (const std::string& column : columns) {
      line +=
          cell_text(column, row.at(std::ranges::find(report.columns, column) - report.columns.begin())) + "|";
    }
  }
  return lines;
}

Report ask(const char* name, const Question& question = {}) {
  return find_report(name).make(example(), question);
}

TEST(Report, KernelsAreDemangledAndMergeWhenShortened) {
  EXPECT_THAT(rows(ask("kernels"), {"name", "total_ns"}),
              ElementsAre("ncclAllReduce|15.0 µs|", "void gemm<double>(double*)|12.0 µs|",
                          "void gemm<float>(float*)|10.0 µs|"));
  EXPECT_THAT(rows(ask("kernels", {.to_ns = 25000, .short_names = true}),
                   {"name", "count", "median_ns", "stddev_ns"}),
              ElementsAre("gemm|2|11.0 µs|1.41 µs|"));
}

TEST(Report, ARangeOwnsOnlyTheCallsWhollyInsideIt) {
  EXPECT_THAT(rows(ask("nvtx-gpu"), {"name", "total_ns", "gpu_ops"}), ElementsAre("step|20.0 µs|1|"));
}

TEST(Report, BusyTimeCountsOverlapsOnce) {
  const std::vector<std::string> columns{"busy_ns", "idle_ns", "nccl_ns", "nccl_overlap_ns"};
  EXPECT_THAT(rows(ask("gpu"), columns), ElementsAre("40.0 µs|50.0 µs|15.0 µs|5.00 µs|"));
  EXPECT_THAT(rows(ask("gpu", {.from_ns = 28000, .to_ns = 35000}), columns),
              ElementsAre("7.00 µs|0|7.00 µs|2.00 µs|"));
  EXPECT_THAT(rows(ask("gaps"), {"start_ns", "duration_ns", "cpu"}),
              ElementsAre("40.0 µs|50.0 µs|load batch|"));
  EXPECT_THAT(rows(ask("memory"), {"gib_s"}), ElementsAre("100,000|"));
}

TEST(Report, AComparisonHasTheKernelsOfBoth) {
  const Trace other = read_text(R"([{"ph":"X","cat":"kernel","name":"ncclAllReduce","ts":5,"dur":60},
                                    {"ph":"X","cat":"kernel","name":"gone","ts":70,"dur":1}])");
  EXPECT_THAT(rows(compare_kernels(example(), other, {.short_names = true}), {"name", "change_ns", "ratio"}),
              ElementsAre("ncclAllReduce|-45.0 µs|0.250|", "gemm|+22.0 µs||", "gone|-1.00 µs||"));
}

TEST(Names, ShortOnesKeepOnlyTheFunction) {
  EXPECT_EQ(short_name("void at::native::(anonymous namespace)::fill<4, f<int(int)>>(int, X<y>)"), "fill");
  EXPECT_EQ(short_name("<unnamed>::fused(<unnamed>::Tensor<(int)3>)"), "fused");
  EXPECT_EQ(short_name("solve(int, const int *)"), "solve");
  EXPECT_EQ(short_name("Memcpy HtoD (Pageable -> Device)"), "Memcpy HtoD (Pageable -> Device)");
}

TEST(Lanes, AgreeWithCountingEachNanosecond) {
  std::mt19937 random(1);
  Growing<Event> events;
  for (int i = 0; i < 900; ++i) {
    events.push_back({static_cast<std::int64_t>(random() % 3000), static_cast<std::int64_t>(random() % 20)});
  }
  const LaidOut laid = lay_out(std::move(events));
  std::size_t count = 0;
  for (const Lane& lane : laid.lanes) {
    count += lane.events.size();
    std::int64_t busy_ns = 0;
    for (std::int64_t at = 0; at < 3030; ++at) {
      for (const Block& block : lane.blocks) {
        ASSERT_TRUE(block.start_ns != at || block.busy_before_ns == busy_ns);
      }
      ASSERT_EQ(first_from(lane, at),
                std::ranges::count_if(lane.events, [&](const Event& e) { return e.start_ns < at; }));
      const auto covering = std::ranges::count_if(
          lane.events, [&](const Event& e) { return e.start_ns <= at && at < e.end_ns(); });
      ASSERT_LE(covering, 1);
      busy_ns += covering;
    }
  }
  EXPECT_EQ(count, 900);
}

TEST(Native, AFileOfTheFirstVersionOpens) {
  const Trace trace = importers::read_trace(FIXTURES "/version_1.trace");
  EXPECT_THAT(events_of(trace), ElementsAre("step 1000+9000 0", "launch 2000+1000 0", "gemm 4000+5000 0"));
  EXPECT_THAT(rows(find_report("nvtx-gpu").make(trace, {}), {"domain", "total_ns"}),
              ElementsAre("solver|5.00 µs|"));
  EXPECT_EQ(trace.tracks.front().samples.front().value, 2.5);
  EXPECT_EQ(trace.origin_unix_ns, 1700000000000000000);
}

TEST(Native, AFileThatIsCutOrDamagedAnywhereIsReadOrRefused) {
  const TemporaryFolder folder;
  importers::write_native(example(), folder.path() / "whole");
  const std::string whole = read_file(folder.path() / "whole");
  EXPECT_EQ(events_of(read_text(whole)), events_of(example()));
  const Trace cut = read_text(whole.substr(0, whole.size() - 1));
  EXPECT_EQ(cut.events(), 7);
  EXPECT_THAT(warnings_of(cut), ElementsAre("events lost because the file is cut short: 1"));
  std::size_t opened = 0;
  for (std::size_t at = 0; at < whole.size(); ++at) {
    for (const std::string& text :
         {whole.substr(0, at), std::string(whole).replace(at, 1, 1, at % 2 == 0 ? '9' : '\xf0')}) {
      try {
        const Trace trace = read_text(text);
        for (const ReportKind& kind : report_kinds()) {
          EXPECT_EQ(kind.make(trace, {}).name, kind.name);
        }
        ++opened;
      } catch (const InputError& error) {
        EXPECT_THAT(error.what(), testing::HasSubstr("file is"));
      }
    }
  }
  EXPECT_GT(opened, whole.size() / 2);
}

} // namespace
} // namespace ridgeline::trace
