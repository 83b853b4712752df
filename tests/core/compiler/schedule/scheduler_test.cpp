#include "core/compiler/schedule/cpu/scheduler.h"
#include "core/task/task.h"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

namespace ridgeline::schedule {
namespace {

Graph graph_of(const char* text) {
  return make_graph(direct_algorithm(parse_task_text(text).program()), {}, {.isa = "avx2"});
}

TEST(Graph, FusesBiasAndActivationIntoTheProduct) {
  const Graph graph = graph_of("dense m=8 n=8 k=8 bias=1 residual=1 act=relu");
  ASSERT_EQ(graph.steps.size(), 1U);
  EXPECT_EQ(std::get<Stages<Nest>>(graph.steps[0]).stages.at(0).epilogue.size(), 1U);
}

TEST(Graph, KeepsAResultThatIsReadTwice) {
  EXPECT_EQ(graph_of("--expr 'T[i,j] += A[i,j,k]; Y[i,j] = T[i,j] + T[j,i]' i=4 j=4 k=4").steps.size(), 2U);
}

TEST(Graph, SeesAPointwiseConvolutionAsAMatmul) {
  const Graph graph = graph_of("conv2d ic=8 h=5 w=6 oc=16 kh=1 kw=1");
  std::vector<std::int64_t> extents;
  for (const Axis& axis : std::get<Stages<Nest>>(graph.steps.at(0)).stages.at(0).axes) {
    extents.push_back(axis.extent);
  }
  EXPECT_THAT(extents, ::testing::UnorderedElementsAre(16, 30, 8));
}

TEST(Scheduler, StartsAreValidAndFillTheRegistersWithoutSpilling) {
  for (const auto& [isa, registers] : {std::pair("avx512", 32), std::pair("avx2", 16)}) {
    const Scheduler scheduler(parse_task_text("matmul m=600 n=700 k=800").program(),
                              {.isa = isa, .threads = 6});
    const Prior prior = scheduler.prior();
    for (const Config& start : prior.seed_configs) {
      EXPECT_TRUE(scheduler.space().valid(start));
    }
    const Tiling tiling = scheduler.plan(prior.seed_configs.at(0)).steps.back().stages().front().tiling;
    EXPECT_GE(tiling.m.tile * tiling.vectors, registers / 2);
    EXPECT_LT(tiling.m.tile * tiling.vectors + tiling.vectors, registers);
    EXPECT_EQ(tiling.parts() % 6, 0);
  }
}

TEST(Scheduler, StartsByStoringPastTheCachesOnlyWhereALargeInputBecomesALargeOutput) {
  const auto streams = [](const char* text) {
    const Scheduler scheduler(parse_task_text(text).program(), {.isa = "avx2", .l3_bytes = 32 << 20});
    return scheduler.plan(scheduler.prior().seed_configs.at(0)).steps.back().stages().back().tiling.stream;
  };
  EXPECT_TRUE(streams("map n=8000000 fn=abs"));
  EXPECT_TRUE(streams("layernorm m=8192 n=768"));
  EXPECT_FALSE(streams("layernorm m=1024 n=768"));
  EXPECT_FALSE(streams("outer m=2200 n=2048"));
  EXPECT_FALSE(streams("matmul m=4000 n=4000 k=200"));
}

TEST(Scheduler, EveryTaskIsDescribedByTheSameFiniteColumns) {
  const auto prior_of = [](const char* text) {
    return Scheduler(parse_task_text(text).program(), {.isa = "avx2", .threads = 2}).prior();
  };
  const Prior matmul = prior_of("matmul m=64 n=64 k=64");
  for (const char* text : {"matmul m=1 n=1 k=1", "conv2d ic=3 h=9 w=9 oc=5 kh=3 kw=3 pad=1",
                           "--expr 'Y[i,j] = X[j,i]' i=7 j=33", "--expr 'Y[i] max= X[i,k]' i=5 k=99"}) {
    const Prior prior = prior_of(text);
    ASSERT_EQ(prior.features.size(), 2U);
    for (std::size_t set = 0; set < 2; ++set) {
      EXPECT_EQ(prior.features[set].columns, matmul.features[set].columns) << text;
      const std::vector<float> row = prior.features[set].of(prior.seed_configs.back());
      EXPECT_EQ(row.size(), prior.features[set].columns.size()) << text;
      EXPECT_TRUE(std::ranges::all_of(row, [](float value) { return std::isfinite(value); })) << text;
    }
  }
}

TEST(Scheduler, DistinctConfigsAreDistinctTilings) {
  const Scheduler scheduler(parse_task_text("matmul m=37 n=100 k=90 const=B").program(),
                            {.isa = "avx512", .threads = 2});
  const Space space = scheduler.space();
  Random random(1);
  for (int i = 0; i < 30; ++i) {
    std::vector<Config> configs = space.neighbours(space.sample(random).value());
    std::set<std::vector<std::int64_t>> tilings;
    for (const Config& config : configs) {
      const Compute compute = scheduler.plan(config).steps.front().stages().front();
      const Tiling& t = compute.tiling;
      tilings.insert({compute.roles.m.axis,
                      compute.roles.n.axis,
                      t.dot,
                      t.lanes,
                      t.vectors,
                      t.m.tile,
                      t.m.parts,
                      t.n.parts,
                      t.m.block,
                      t.n.block,
                      t.k_pieces,
                      t.k_block,
                      static_cast<int>(t.m.pack),
                      static_cast<int>(t.n.pack),
                      t.n_blocks_outer,
                      t.n_tiles_outer,
                      t.unroll,
                      t.prefetch,
                      t.fetches_panel,
                      t.fetches_block,
                      t.prefetch_output,
                      t.scratch_partials,
                      t.stream});
    }
    EXPECT_EQ(tilings.size(), configs.size());
  }
}

TEST(Scheduler, AConstantStageIsNotComputedInEachCall) {
  const Task task = parse_task_text(
      "--expr 'T[i,j] += A[i,k] * B[k,j]; D[i,l] += T[i,j] * C[j,l]' i=8 j=8 k=8 l=8 const=A,B");
  const Scheduler scheduler(task.program(), {.isa = "avx2"});
  const CpuPlan plan = scheduler.plan(scheduler.prior().seed_configs.at(0));
  EXPECT_EQ(std::ranges::count_if(plan.steps, [&](const Step& step) { return !plan.is_setup(step); }), 1);
}

TEST(Scheduler, EachHeavyStageHasKnobsOfItsOwn) {
  const Task task =
      parse_task_text("--expr 'T[i,j] += A[i,k] * B[k,j]; D[i,l] += T[i,j] * C[j,l]' i=64 j=64 k=128 l=64");
  const Space space = Scheduler(task.program(), {.isa = "avx2"}).space();
  for (const char* name : {"mr", "D.mr"}) {
    EXPECT_THAT(space.knobs(), ::testing::Contains(::testing::Field(&Knob::name, name)));
  }
}

} // namespace
} // namespace ridgeline::schedule
