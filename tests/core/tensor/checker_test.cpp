// The reference against plain loops and worked examples, and the checker against answers made wrong on
// purpose.
#include "core/tensor/checker.h"
#include "core/tensor/parser.h"
#include "tests/core/input_error.h"

#include <gmock/gmock.h>

#include <cmath>

namespace ridgeline::tensor {
namespace {

using Floats = std::vector<float>;
using ::testing::HasSubstr;
using ::testing::Optional;

std::optional<std::string> fault(const Source& source, Floats input, Floats output) {
  const std::vector<void*> arguments{input.data(), output.data()};
  return Checker(parse_program(source), arguments, 1, std::nullopt).fault(arguments);
}

TEST(Reference, ReadsZeroOutsideATensor) {
  const Source blur{"Y[i] += X[i+r-1]", {{"i", 4}, {"r", 3}}, {{"X", {4}}}};
  EXPECT_EQ(fault(blur, {1, 2, 4, 8}, {3, 7, 14, 12}), std::nullopt);
  EXPECT_THAT(fault(blur, {1, 2, 4, 8}, {3, 7, 14, 12.001}), Optional(HasSubstr("Y[3] is 12.00")));
  EXPECT_EQ(fault({"Y[i] max= X[2*i+r-1]", {{"i", 2}, {"r", 2}}}, {-1, -2, -3}, {0, -2}), std::nullopt);
}

TEST(Reference, DividesIndices) {
  EXPECT_EQ(fault({"Y[i] = X[i/2] + 10 * X[i%3]", {{"i", 5}}}, {1, 2, 3}, {11, 21, 32, 12, 23}),
            std::nullopt);
}

TEST(Reference, KnowsEachFunction) {
  const std::vector<std::pair<std::string, float>> at_one_half{
      {"exp", 1.6487213},  {"log", -0.6931472}, {"sqrt", 0.7071068}, {"sin", 0.4794255},
      {"cos", 0.8775826},  {"tanh", 0.4621172}, {"erf", 0.5204999},  {"sigmoid", 0.6224593},
      {"gelu", 0.3457312}, {"relu", 0.5}};
  for (const auto& [name, value] : at_one_half) {
    EXPECT_EQ(fault({"Y = " + name + "(X)"}, {0.5}, {value}), std::nullopt) << name;
    EXPECT_NE(fault({"Y = " + name + "(X)"}, {0.5}, {value * 1.0001F}), std::nullopt) << name;
  }
}

TEST(Reference, RefusesAnAnswerThatCannotBeChecked) {
  EXPECT_THAT(testing::input_error([] { return fault({"Y = 1 / (X - X)"}, {0.5}, {0}); }),
              HasSubstr("no element of Y is a finite number"));
}

// The parameter is the time allowed for the reference: none at all forces the projection.
class MatmulCheck : public ::testing::TestWithParam<double> {
protected:
  static constexpr std::size_t m = 70;
  static constexpr std::size_t n = 300;
  static constexpr std::size_t k = 1000;

  MatmulCheck() {
    fill_inputs(program, arguments, 7);
    for (std::size_t i = 0; i < m * n; ++i) {
      for (std::size_t p = 0; p < k; ++p) {
        c[i] += a[i / n * k + p] * b[p * n + i % n];
      }
    }
  }

  Program program = parse_program({"C[i,j] += A[i,k] * B[k,j]", {{"i", m}, {"j", n}, {"k", k}}});
  Floats a = Floats(m * k);
  Floats b = Floats(k * n);
  Floats c = Floats(m * n);
  std::vector<void*> arguments{a.data(), b.data(), c.data()};
};

TEST_P(MatmulCheck, AcceptsAPlainLoopAndNoticesOneWrongElement) {
  const Checker checker(program, arguments, 2, GetParam());
  EXPECT_THAT(checker.method(), HasSubstr(GetParam() == 0 ? "random projection" : "Every element"));
  EXPECT_EQ(checker.fault(arguments), std::nullopt);
  for (const std::size_t at : {std::size_t{0}, 33 * n + 141, m * n - 1}) {
    // A typical term is 0.25, so this is less than dropping one of the thousand.
    for (const float wrong : {c[at] + 0.1F, NAN, INFINITY}) {
      const float right = std::exchange(c[at], wrong);
      EXPECT_NE(checker.fault(arguments), std::nullopt) << at << " " << wrong;
      c[at] = right;
    }
  }
  poison_outputs(program, arguments);
  EXPECT_THAT(checker.fault(arguments), Optional(HasSubstr("was never written")));
}

INSTANTIATE_TEST_SUITE_P(WholeAndProjected, MatmulCheck, ::testing::Values(1e9, 0));

TEST(Projection, AgreesWithTheWholeReferenceOnAPaddedGroupedConvolution) {
  const Program program = parse_program({"Y[n,9*g+o,x] += X[n,3*g+c,2*x+r-1] * W[9*g+o,c,r]",
                                         {{"n", 2}, {"g", 2}, {"o", 9}, {"x", 5}, {"c", 3}, {"r", 3}},
                                         {{"X", {2, 6, 9}}}});
  Floats x(108);
  Floats w(162);
  Floats y(180);
  const std::vector<void*> arguments{x.data(), w.data(), y.data()};
  fill_inputs(program, arguments, 1);
  const Values whole =
      evaluate(program.stages[0], program.tensors, {{{x.begin(), x.end()}}, {{w.begin(), w.end()}}, {}}, 1);
  std::ranges::copy(whole.value, y.begin());
  const Checker checker(program, arguments, 1, 0);
  EXPECT_THAT(checker.method(), HasSubstr("random projection"));
  EXPECT_EQ(checker.fault(arguments), std::nullopt);
}

} // namespace
} // namespace ridgeline::tensor
