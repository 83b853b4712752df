#include "tests/core/explain/explaining.h"

namespace ridgeline::analysis {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class HotLoops : public Explaining {
protected:
  // Over 256 rows of 1,024, whose 2 MiB need 60 µs of L3. The first line of `body` is line 15.
  Explanation rows(const std::string& body, double time_s, const std::string& flops = "4 * n * m") {
    start(write_kernel("kernel rows\nlet n = 256\nlet m = 1024\nknob UNUSED = 1\ninput f32 x[n*m]\n"
                       "output f32 y[n*m]\nscalar i32 n\nscalar i32 m\nflags -march=haswell\nflops " +
                           flops,
                       "#include <immintrin.h>\nvoid rows(const float* x, float* y, int n, int m) {\n" +
                           body + "}"));
    metrics = {{"bytes", 2 << 20}};
    add("UNUSED=1", time_s);
    return of_trial(1);
  }

  Explanation rms_norm(const std::string& scaled, double time_s) {
    return rows(R"(for (long r = 0; r < n; ++r) { const float* p = x + r * m; __m256 s[8] = {0};
      for (int c = 0; c < m; c += 64) for (int l = 0; l < 8; ++l) { __m256 v = _mm256_loadu_ps(p + c + 8 * l); s[l] += v * v; }
      const float d = (s[0] + s[1] + s[2] + s[3] + s[4] + s[5] + s[6] + s[7])[0], e = 1 / d;
      for (int c = 0; c < m; ++c) y[r * m + c] = )" +
                    scaled + ";}",
                time_s);
  }

  static std::vector<std::string> places(const std::vector<KernelLoop>& loops) {
    std::vector<std::string> found;
    std::ranges::transform(loops, std::back_inserter(found), &KernelLoop::place);
    return found;
  }
};

TEST_F(HotLoops, ADivideInAUsersSecondLoopIsFound) {
  const Explanation found = rms_norm("p[c] / d", 80e-6);
  // The compiler's scalar copy of the second loop is not among them.
  EXPECT_THAT(places(found.code.loops), testing::UnorderedElementsAre("at line 16", "at line 18"));
  // A Skylake divides eight numbers in five cycles.
  EXPECT_EQ(found.hot_loops.at(0).place, "at line 18");
  EXPECT_NEAR(found.hot_loops.at(0).time_s, 256 * 1024 / 8.0 * 5 / 3e9, 2e-6);
  EXPECT_THAT(found.sentence, testing::AllOf(HasSubstr("Division"), HasSubstr("line 18"),
                                             HasSubstr("reciprocal"), Not(HasSubstr("only moving"))));

  EXPECT_THAT(rms_norm("p[c] * e", 65e-6).sentence,
              testing::AllOf(HasSubstr("only moving fewer bytes"), Not(HasSubstr("Division"))));
}

TEST_F(HotLoops, ALoopThatAUserWroteForTheRemainderIsNotAPass) {
  const Explanation found = rows(R"(for (long r = 0; r < n; ++r) { int c = 0;
      for (; c + 8 <= m; c += 8) _mm256_storeu_ps(y + r * m + c, _mm256_loadu_ps(x + r * m + c) * 3);
      for (; c < m; ++c) { y[r * m + c] = x[r * m + c] * 3; __asm__(""); } })",
                                 1e-3);
  ASSERT_EQ(found.code.loops.size(), 1U);
  EXPECT_EQ(found.code.loops[0].code.source_line, 16);
}

TEST_F(HotLoops, ALoopOverTheRowsIsNotTakenForAPass) {
  // As a pass, the second loop would need 55 µs, and the first needs 15 or so.
  const Explanation found = rows(R"(for (long r = 0; r < n; ++r)
      for (int c = 0; c < m; ++c) y[r * m + c] = x[r * m + c] * 3;
      for (int r = 0; r < n; ++r) y[r] = 1 / y[r] + 2;)",
                                 62e-6, "n * m");
  EXPECT_EQ(found.code.loops.size(), 2U);
  EXPECT_THAT(places(found.hot_loops), ElementsAre("at line 16"));
}

TEST_F(HotLoops, TheFlopsOfAUsersProductGoToItsBusiestLoop) {
  const Explanation found = rows(R"(for (long i = 0; i < n * m; ++i) y[i] = x[i] + 1;
      for (long i = 0; i < n; ++i) for (long k = 0; k < n; ++k) { const float a = x[i * m + k];
      for (long j = 0; j < m; ++j) y[i * m + j] += a * x[k * m + j]; })",
                                 8e-3, "2 * n * n * m");
  EXPECT_THAT(places(found.hot_loops), ElementsAre("at line 17"));
  EXPECT_GT(found.finding.loop_s, *study.flops / 96e9);
}

TEST_F(HotLoops, EachStageOfAGeneratedKernelHasItsLoop) {
  const Explanation found =
      explained("--expr 'S[r] += X[r,c] * X[r,c]; Y[r,c] = X[r,c] / S[r]' r=8 c=256", "lanes=8", 10);
  EXPECT_THAT(places(found.hot_loops), ElementsAre("of stage Y", "of stage S"));
  EXPECT_EQ(found.finding.limit, Limit::division) << found.sentence;
  EXPECT_THAT(*found.code.find("inner"), testing::StartsWith("// Inner loop of stage S\n"));
}

TEST_F(HotLoops, TheLinesMarkedAsSpillsAreThoseThatAreCounted) {
  const Explanation found = own("1024", R"(__asm__ volatile(".intel_syntax noprefix\n"
    "1: mov rcx, [rsp + 8]\n"
    "vmovups ymm0, [rsp + 32]\n"
    "vaddps ymm0, ymm0, [rsp + 64]\n"
    "vmovups [rsp + 96], ymm0\n"
    "dec rcx\n"
    "jnz 1b\n.att_syntax" ::: "memory");)",
                                1);
  const codegen::InnerLoop& loop = found.hot_loops.at(0).code;
  EXPECT_EQ(std::pair(loop.spill_stores, loop.spill_loads), std::pair(1, 2));
  EXPECT_EQ(std::ranges::count(loop.lines, true, &codegen::LoopLine::spills), 3);
}

TEST_F(HotLoops, NeitherGuardsNorTheFallbackCount) {
  const std::string task = "conv2d ic=32 oc=32 h=16 w=16 kh=3 kw=3 pad=1 const=W";
  const Explanation guarded = explained(task, "algorithm=winograd4", 100);
  target.accuracy = Accuracy::fast;
  const Explanation bare = explained(task, "algorithm=winograd4", 100);
  EXPECT_THAT(*guarded.code.find("asm"), HasSubstr("fallback"));
  EXPECT_EQ(guarded.work_share, bare.work_share);
  EXPECT_EQ(guarded.code.loops.size(), bare.code.loops.size());
  EXPECT_NEAR(guarded.finding.loop_s / bare.finding.loop_s, 1, 0.05);
}

} // namespace
} // namespace ridgeline::analysis
