#include "core/explain/limit.h"
#include "core/explain/listing/diff.h"
#include "core/explain/listing/matching.h"
#include "core/explain/traffic/footprint.h"

#include <gmock/gmock.h>

#include <random>

namespace ridgeline::analysis {
namespace {

TEST(Footprint, CountsWholeLinesAndAWindowsOverlapOnce) {
  // Ten floats from each of five long rows.
  EXPECT_EQ(footprint({1000, 1}, {5, 10}, 4).bytes, 5 * 64);
  // A window of three rows, slid over eight, touches ten.
  EXPECT_EQ(footprint({1000, 1000, 1}, {8, 3, 16}, 4).bytes, 10 * 64);
  EXPECT_EQ(footprint({0, 1}, {99, 32}, 4).bytes, 128);
}

TEST(Footprint, RowsAPageApartCrowdOneSet) {
  EXPECT_EQ(footprint({1024, 1}, {8, 16}, 4).crowded_bytes, 8 * 4096);
  EXPECT_EQ(footprint({1040, 1}, {8, 16}, 4).crowded_bytes, 8 * 64);
}

TEST(Matching, IsAsLongAsTheTextbooksTableFindsAndNearlySoForLongLists) {
  std::mt19937 random(1);
  for (int round = 0; round <= 300; ++round) {
    const bool is_long = round == 300;
    const auto draw = [&] {
      std::vector<std::size_t> list(is_long ? 3000 : random() % 14);
      std::ranges::generate(list, [&] { return random() % (is_long ? 20 : 3); });
      return list;
    };
    const std::vector<std::size_t> a = draw();
    const std::vector<std::size_t> b = draw();
    std::vector<int> longest(b.size() + 1);
    for (const std::size_t element : a) {
      const std::vector<int> before = longest;
      for (std::size_t y = 0; y < b.size(); ++y) {
        longest[y + 1] = element == b[y] ? before[y] + 1 : std::max(before[y + 1], longest[y]);
      }
    }
    const auto matches = common_positions(a, b);
    ASSERT_NEAR(matches.size(), longest.back(), is_long ? 0.05 * longest.back() : 0);
    for (std::size_t i = 0; i < matches.size(); ++i) {
      ASSERT_EQ(a.at(matches[i].first), b.at(matches[i].second));
      ASSERT_TRUE(i == 0 ||
                  (matches[i - 1].first < matches[i].first && matches[i - 1].second < matches[i].second));
    }
  }
}

TEST(ListingDiff, IgnoresTheCompilersNumbering) {
  EXPECT_EQ(diff_listings("%1 = load\n%2 = fmul %1\n", "%7 = load\n%8 = fmul  %7\n"), "");
  EXPECT_EQ(diff_listings("%1 = load\n%2 = fmul %1\n", "%1 = load\n%2 = fadd %1\n%3 = fmul %2\n"),
            " %1 = load\n+%2 = fadd %1\n %3 = fmul %2\n");
}

TEST(ListingDiff, PutsWhatHasGoneBeforeWhatReplacesIt) {
  EXPECT_EQ(diff_listings("a\nb\nz\n", "a\nc\nd\nz\n"), " a\n-b\n+c\n+d\n z\n");
}

TEST(ListingDiff, LeavesOutWhatIsFarFromAChange) {
  std::string same;
  for (int i = 0; i < 100; ++i) {
    same += "line " + std::to_string(i) + "\n";
  }
  EXPECT_EQ(diff_listings(same + "old\n", same), "@@\n line 97\n line 98\n line 99\n-old\n");
}

TEST(GpuLimit, IsARoofThatIsNearOrElseWhatTheKernelsResourcesShow) {
  const store::Study study{
      .flops = 1e9, .target = {.gpu = Gpu{.compute_units = 100}}, .baseline = {.peak_gflops = 1000}};
  const auto limit = [&](double time_s, double bytes, const std::map<std::string, double>& metrics) {
    const Trial trial{.time_s = time_s, .metrics = metrics};
    return find_limit({study, trial, {}, {{{"memory", bytes}}, 1e8}, {{{"memory", 1e11}}}, {}}).limit;
  };
  EXPECT_EQ(limit(1.1e-3, 1e7, {}), Limit::arithmetic);
  EXPECT_EQ(limit(2.2e-3, 2e8, {}), Limit::bandwidth);
  EXPECT_EQ(limit(11e-3, 1e9, {}), Limit::cache);
  EXPECT_EQ(limit(11e-3, 1e8, {{"spill_bytes", 64}}), Limit::spills);
  EXPECT_EQ(limit(11e-3, 1e8, {{"blocks", 8}}), Limit::threads);
  EXPECT_EQ(limit(11e-3, 1e8, {{"blocks", 800}, {"occupancy", 0.1}}), Limit::occupancy);
  EXPECT_EQ(limit(11e-3, 1e8, {{"blocks", 800}, {"occupancy", 0.9}}), Limit::overhead);
}

} // namespace
} // namespace ridgeline::analysis
