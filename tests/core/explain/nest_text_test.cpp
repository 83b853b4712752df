#include "core/device/backend/cuda/architecture.h"
#include "tests/core/explain/explaining.h"

namespace ridgeline::analysis {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class NestText : public Explaining {
protected:
  std::string text_of(const std::string& task, const std::string& config = "") {
    start(task);
    return StaticAnalysis(library, study)
        .nest_text(config.empty() ? problem->prior.seed_configs.front()
                                  : study::parse_config(*problem, config));
  }

  const std::string gather =
      "--expr 'Y[i,j] = select(j <= i, f32(i32(T[I[i],j])), 0.5)' i=8 j=32 T=99x32 I=i32";
};

TEST_F(NestText, AGuardIsOneLineAndTheFallbackItsFormula) {
  const std::string text = text_of("matmul m=2048 n=2048 k=2048", "algorithm=strassen1");
  EXPECT_THAT(text,
              AllOf(HasSubstr("// Guard\nif is_unsafe(B): goto fallback"), Not(HasSubstr("Stage guard")),
                    testing::EndsWith("fallback:\n  C[m,n] += A[m,k] * B[k,n]\n")));
  EXPECT_THAT(text_of("matmul m=2048 n=2048 k=2048", "algorithm=direct"), Not(HasSubstr("fallback")));
}

TEST_F(NestText, WhatIsPackedOnlyForTheFallbackIsLeftOut) {
  const std::string text =
      text_of("conv2d ic=32 oc=32 h=16 w=16 kh=3 kw=3 pad=1 const=W", "algorithm=winograd4");
  EXPECT_THAT(text, HasSubstr("// Guard, when the kernel is created\nif is_unsafe(W)"));
  // Only the transform reads W, and the fallback's own copy would be a second.
  EXPECT_EQ(text.find("pack(W,"), text.rfind("pack(W,"));
  EXPECT_THAT(text.substr(text.find("// Stage Y1\n")), Not(HasSubstr("pack(W,")));
}

TEST_F(NestText, IndicesThatAreReadOrComparedAreShown) {
  EXPECT_THAT(text_of(gather),
              AllOf(HasSubstr("T_copy = gather(T, I)"), HasSubstr("if has_bad_index(I): fail"),
                    HasSubstr("select(j <= i, f32(i32(T_copy[i,j])), 0.5)")));
  target = cuda::target_of(80);
  EXPECT_THAT(text_of(gather), AllOf(HasSubstr("select(j <= i, f32(i32(in_T[in_I[i],j])), 0.5)"),
                                     HasSubstr("if has_bad_index(in_I): fail")));
}

TEST_F(NestText, WholeNumbersAreExact) {
  EXPECT_THAT(text_of("--expr 'Y[i] max= X[i,j] + 16777217' i=8 j=512 X=i32"),
              AllOf(HasSubstr("] = -2147483648"), HasSubstr("X[i,j] + 16777217")));
}

} // namespace
} // namespace ridgeline::analysis
