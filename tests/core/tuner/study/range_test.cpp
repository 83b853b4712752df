#include "core/tuner/study/range/cover.h"
#include "core/tuner/study/range/sample_sizes.h"

#include <gmock/gmock.h>

#include <random>

namespace ridgeline::study {
namespace {

using ::testing::ElementsAre;

std::vector<tensor::Size> rows_to_512() {
  return {{"m", 1, 512}};
}

TEST(SampleSizes, AGridHalvesItsStepsOnALogarithmicScale) {
  EXPECT_THAT(grid_sizes({{"m", 1, 256}}, 6),
              ElementsAre(SizeValues{256}, SizeValues{1}, SizeValues{16}, SizeValues{4}, SizeValues{64}));
  EXPECT_THAT(grid_sizes({{"m", 3, 5}}, 33), ElementsAre(SizeValues{5}, SizeValues{3}, SizeValues{4}));
  EXPECT_THAT(grid_sizes({{"m", 1, 8}, {"n", 2, 4}}, 2), ElementsAre(SizeValues{8, 4}, SizeValues{1, 2}));
}

TEST(SampleSizes, ScatteredSizesAreNewAndRunOutWithTheRange) {
  EXPECT_THAT(scattered_sizes({{"m", 1, 5}}, 12, {{1}, {3}, {5}}),
              ::testing::UnorderedElementsAre(SizeValues{2}, SizeValues{4}));
  EXPECT_EQ(scattered_sizes(rows_to_512(), 12, {}).size(), 12);
}

TEST(Cover, OneKernelServesWhereAnotherGainsNoMoreThanNoise) {
  EXPECT_THAT(cover_range(rows_to_512(), {{{1}, {1.00, 1.02}}, {{16}, {1.01, 1.00}}, {{512}, {1.30, 1.00}}}),
              ElementsAre(Piece{{1}, {512}, 1}));
}

TEST(Cover, PiecesMeetBetweenTheSizesThatPreferDifferentKernels) {
  // Kernel 1 is good nowhere, though it is never the worst.
  EXPECT_THAT(
      cover_range(rows_to_512(),
                  {{{512}, {3, 1.5, 1}}, {{1}, {1, 1.5, 3}}, {{4}, {1, 1.5, 2}}, {{16}, {2, 1.5, 1}}}),
      ElementsAre(Piece{{1}, {8}, 0}, Piece{{9}, {512}, 2}));
}

TEST(Cover, ASmallGainAtOneSizeDoesNotSplitAPiece) {
  EXPECT_THAT(cover_range(rows_to_512(), {{{1}, {1, 2}}, {{2}, {1.05, 1}}, {{4}, {1, 1.2}}, {{16}, {2, 1}}}),
              ElementsAre(Piece{{1}, {8}, 0}, Piece{{9}, {512}, 1}));
}

TEST(Cover, AKernelIsNotChosenWhereItFailedOrWasNotTimed) {
  EXPECT_THAT(cover_range(rows_to_512(), {{{1}, {5}}, {{400}, {HUGE_VAL, 1}}}),
              ElementsAre(Piece{{1}, {20}, 0}, Piece{{21}, {512}, 1}));
  EXPECT_THAT(cover_range(rows_to_512(), {{{1}, {HUGE_VAL}}}), ::testing::IsEmpty());
}

TEST(Cover, EverySizeHasOnePieceAndEveryTimedSizeAGoodKernel) {
  const std::vector<tensor::Size> sizes{{"m", 1, 40}, {"n", 3, 17}};
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    std::vector<SizeTimes> timed;
    for (const SizeValues& point : grid_sizes(sizes, 4 + seed * 2)) {
      std::ranges::generate(timed.emplace_back(point, std::vector<double>(5)).times_s,
                            [&] { return std::uniform_real_distribution(1.0, 1.5)(random); });
    }
    const std::vector<Piece> pieces = cover_range(sizes, timed);
    for (std::int64_t m = 0; m <= 41; ++m) {
      for (std::int64_t n = 2; n <= 18; ++n) {
        ASSERT_EQ(std::ranges::count_if(pieces, [&](const Piece& piece) { return piece.holds({m, n}); }),
                  m >= 1 && m <= 40 && n >= 3 && n <= 17 ? 1 : 0)
            << "seed " << seed << ", m=" << m << " n=" << n;
      }
    }
    for (const SizeTimes& row : timed) {
      EXPECT_LE(row.time_s(piece_at(pieces, row.sizes).kernel), 1.07 * row.fastest_s()) << "seed " << seed;
    }
  }
}

TEST(RangeReport, TheWorstLossLeavesOutTheTunedSizes) {
  const RangeReport report{.points = {{.sizes = {1}, .is_tuned = true, .time_s = 2, .single_s = 1},
                                      {.sizes = {2}, .time_s = 10, .single_s = 9},
                                      {.sizes = {3}, .time_s = 10, .single_s = 8},
                                      {.sizes = {4}, .time_s = 10}}};
  ASSERT_EQ(report.worst_untuned(), &report.points[2]);
  EXPECT_NEAR(report.points[2].loss().value(), 0.2, 1e-12);
}

} // namespace
} // namespace ridgeline::study
