#include "core/task/size_ranges.h"
#include "tests/core/input_error.h"

#include <gmock/gmock.h>

namespace ridgeline {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// "X[m,8] Y[m,4]"
std::string ranged_arguments(const std::string& text) {
  const tensor::Program program = parse_task_text(text).program();
  std::string all;
  for (const int position : program.arguments()) {
    const tensor::Tensor& argument = program.tensors[position];
    all += (all.empty() ? "" : " ") + argument.name;
    for (std::size_t i = 0; i < argument.shape.size(); ++i) {
      const int size = argument.sizes.empty() ? -1 : argument.sizes[i];
      all += (i == 0 ? "[" : ",") + (size < 0 ? std::to_string(argument.shape[i]) : program.sizes[size].name);
    }
    all += argument.shape.empty() ? "" : "]";
  }
  return all;
}

TEST(SizeRanges, MarkOnlyTheDimensionsThatFollowTheKey) {
  // Other extents equal the range's largest value, and must stay fixed.
  EXPECT_EQ(ranged_arguments("matmul m=1..8 n=8 k=8"), "A[m,8] B[8,8] C[m,8]");
  EXPECT_EQ(ranged_arguments("matmul m=1..2 n=3 k=2..3"), "A[m,k] B[k,3] C[m,3]");
  EXPECT_EQ(ranged_arguments("layernorm m=1..512 n=512"), "X[m,512] Gain[512] Bias[512] Y[m,512]");
  EXPECT_EQ(ranged_arguments("conv2d n=1..4 ic=2 h=4 w=4 oc=3 kh=3 kw=3 pad=1 const=W"),
            "X[n,2,4,4] W[3,2,3,3] Y[n,3,4,4]");
  EXPECT_EQ(ranged_arguments("--expr 'Y[i,j] = X[i,j] * i + j' i=1..8 j=8"), "X[i,8] Y[i,8]");
}

TEST(SizeRanges, AttentionsKeysFollowItsQueriesUnlessTheyHaveASizeOfTheirOwn) {
  EXPECT_EQ(ranged_arguments("attention h=2 s=1..16 d=4 causal=1"),
            "Q[1,2,s,4] K[1,2,s,4] V[1,2,s,4] O[1,2,s,4]");
  EXPECT_EQ(ranged_arguments("attention h=2 s=1..16 t=16 d=4"),
            "Q[1,2,s,4] K[1,2,16,4] V[1,2,16,4] O[1,2,s,4]");
  EXPECT_EQ(ranged_arguments("attention h=2 s=1 t=1..64 d=4"), "Q[1,2,1,4] K[1,2,t,4] V[1,2,t,4] O[1,2,1,4]");
  EXPECT_EQ(ranged_arguments("attention h=2 s=1..16 t=1..16 d=4"),
            "Q[1,2,s,4] K[1,2,t,4] V[1,2,t,4] O[1,2,s,4]");
}

TEST(SizeRanges, TheProgramHoldsTheLargestExtents) {
  const tensor::Program program = parse_task_text("matmul k=2..7 m=1..5 n=3").program();
  ASSERT_EQ(program.sizes.size(), 2);
  EXPECT_EQ(range_text(program.sizes[0]) + " " + range_text(program.sizes[1]), "m=1..5 k=2..7");
  std::vector<std::pair<std::int64_t, int>> axes;
  for (const tensor::Axis& axis : program.stages.front().axes) {
    axes.emplace_back(axis.extent, axis.size);
  }
  EXPECT_THAT(axes, ElementsAre(std::pair(5, 0), std::pair(3, -1), std::pair(7, 1)));
  EXPECT_EQ(tensor::at_sizes(program, {2, 4}).flops(), 2 * 2 * 3 * 4);
}

TEST(SizeRanges, TheTextIsCanonicalAndGivesTheTaskAtAnySize) {
  for (const auto& [given, text, at_three] : std::vector<std::array<std::string, 3>>{
           {"dense k=4 n=2 m=01..064 const=W", "dense m=1..64 n=2 k=4 dtype=f32 const=W",
            "dense m=3 n=2 k=4 dtype=f32 const=W"},
           {"attention h=1 s=1..8 t=8 d=2", "attention h=1 s=1..8 t=8 d=2 dtype=f32",
            "attention h=1 s=3 t=8 d=2 dtype=f32"},
           {"--expr 'Y[i]+=X[i,r]' r=2..9 i=2", "--expr 'Y[i] += X[i,r]' i=2 r=2..9 dtype=f32",
            "--expr 'Y[i] += X[i,r]' i=2 r=3 dtype=f32"},
           {"--einsum ik,kj i=1..4 j=2 k=5", "--expr 'C[i,j] += A[i,k] * B[k,j]' i=1..4 j=2 k=5 dtype=f32",
            "--expr 'C[i,j] += A[i,k] * B[k,j]' i=3 j=2 k=5 dtype=f32"}}) {
    EXPECT_EQ(parse_task_text(given).text, text);
    EXPECT_EQ(parse_task_text(text).text, text);
    EXPECT_EQ(task_at(parse_task_text(text), {3}).text, at_three);
    EXPECT_TRUE(has_size_range(text));
    EXPECT_FALSE(has_size_range(at_three));
  }
  EXPECT_FALSE(has_size_range("spmv matrix=../a.mtx dtype=f32"));
}

TEST(SizeRanges, ErrorsNameTheRangeAndTheCause) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"matmul m=9..2 n=4 k=4", "m=9..2: the range is reversed, so it is empty; write m=2..9"},
           {"matmul m=4..4 n=4 k=4", "a range needs two sizes or more; write m=4"},
           {"matmul m=.. n=4 k=4", "a range needs both of its ends"},
           {"matmul m=4.. n=4 k=4", "a range needs both of its ends"},
           {"matmul m=0..4 n=4 k=4", "m=0..4: each end of a range"},
           {"matmul m=1..2..3 n=4 k=4", "m=1..2..3: each end of a range"},
           {"dense m=4 n=1..8 k=4 const=W",
            "n cannot be a range, since it is a dimension of the constant input W"},
           {"layernorm m=4 n=2..8", "n cannot be a range, since a number in the formula depends on it"},
           {"attention h=1 s=2 t=2..8 d=2 causal=1",
            "t cannot be a range, since a number in the formula depends on it"},
           {"conv2d ic=1 h=4..9 w=4 oc=1 kh=3 kw=3", "h cannot be a range"},
           {"--expr 'Y[i] = X[i+1]' i=1..8", "i cannot be a range"},
           {"--expr 'Y[i] = X[i]' i=1..8 X=8", "index 'i' does not span dimension 1 of X"},
           {"--expr 'Y[a,b,c,d,e] = X[a,b,c,d,e]' a=1..2 b=1..2 c=1..2 d=1..2 e=1..2", "at most 4 ranges"}}) {
    EXPECT_THAT(testing::input_error([&] { return parse_task_text(text); }), HasSubstr(message)) << text;
  }
}

} // namespace
} // namespace ridgeline
