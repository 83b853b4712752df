// The checker allows a 16-bit output its one rounding, and no more.
#include "core/base/half.h"
#include "core/compiler/tensor/parser.h"
#include "core/compiler/tensor/reference/checker.h"
#include "core/compiler/tensor/reference/inputs.h"

#include <gmock/gmock.h>

namespace ridgeline::tensor {
namespace {

using Shorts = std::vector<std::uint16_t>;
using ::testing::HasSubstr;
using ::testing::Optional;

class HalfCheck : public ::testing::TestWithParam<Type> {
protected:
  static constexpr std::size_t m = 24;
  static constexpr std::size_t n = 200;
  static constexpr std::size_t k = 2048;

  static float decode(std::uint16_t bits) {
    return GetParam() == Type::f16 ? from_f16(bits) : from_bf16(bits);
  }
  static std::uint16_t encode(float value) {
    return GetParam() == Type::f16 ? to_f16(value) : to_bf16(value);
  }

  void multiply(std::size_t terms, bool rounds_each_sum = false) {
    for (std::size_t i = 0; i < m * n; ++i) {
      float sum = 0;
      for (std::size_t p = 0; p < terms; ++p) {
        sum += decode(a[i / n * k + p]) * decode(b[p * n + i % n]);
        sum = rounds_each_sum ? decode(encode(sum)) : sum;
      }
      c[i] = encode(sum);
    }
  }

  Shorts a = Shorts(m * k);
  Shorts b = Shorts(k * n);
  Shorts c = Shorts(m * n);
  std::vector<void*> arguments{a.data(), b.data(), c.data()};
};

TEST_P(HalfCheck, NoticesADroppedTermAndASumIn16Bits) {
  const Program program =
      parse_program({"C[i,j] += A[i,k] * B[k,j]", {{"i", m}, {"j", n}, {"k", k}}, {}, GetParam()});
  fill_inputs(program, arguments, 7);
  const Checker whole(program, arguments, 1, std::nullopt);
  const Checker sampled(program, arguments, 1, 0.0);
  const auto refusals = [&] {
    return (whole.check(arguments).fault ? 1 : 0) + (sampled.check(arguments).fault ? 1 : 0);
  };
  poison_outputs(program, arguments);
  EXPECT_THAT(whole.check(arguments).fault, Optional(HasSubstr("never written")));
  multiply(k);
  EXPECT_EQ(refusals(), 0);
  multiply(k - 1);
  EXPECT_EQ(refusals(), 2);
  multiply(k, true);
  EXPECT_EQ(refusals(), 2);
}

TEST_P(HalfCheck, AcceptsOnlyTheNearestValueOfAFunction) {
  const Program program = parse_program({"T = 2 * X; Y = erf(T)", {}, {}, GetParam()});
  std::uint16_t x = encode(0.25);
  std::uint16_t y = 0;
  const std::vector<void*> both{&x, &y};
  const Checker checker(program, both, 1, std::nullopt);
  for (const int steps : {-1, 0, 1}) {
    y = encode(0.5204999F) + steps;
    EXPECT_EQ(checker.check(both).fault.has_value(), steps != 0);
  }
}

INSTANTIATE_TEST_SUITE_P(Types, HalfCheck, ::testing::Values(Type::f16, Type::bf16));

} // namespace
} // namespace ridgeline::tensor
