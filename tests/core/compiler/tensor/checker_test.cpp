// The reference against plain loops and worked examples, and the checker against answers made wrong on
// purpose.
#include "core/compiler/tensor/parser.h"
#include "core/compiler/tensor/reference/checker.h"
#include "core/compiler/tensor/reference/inputs.h"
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
  return Checker(parse_program(source), arguments, 1, std::nullopt).check(arguments).fault;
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

TEST(Reference, PutsNansAndInfinitiesWhereTheFormulaDoes) {
  const Source source{"Y[i] = X[i] / abs(X[i]) * exp(X[i])", {{"i", 3}}};
  EXPECT_EQ(fault(source, {0, 1000, -1000}, {NAN, INFINITY, 0}), std::nullopt);
  EXPECT_THAT(fault(source, {0, 1000, -1000}, {1, INFINITY, 0}),
              Optional(HasSubstr("Y[0] is 1, but should be")));
  EXPECT_THAT(fault(source, {0, 1000, -1000}, {NAN, NAN, 0}),
              Optional(HasSubstr("Y[1] is nan, but should be inf")));
  EXPECT_THAT(fault(source, {0, 1000, -1000}, {NAN, -INFINITY, 0}), Optional(HasSubstr("Y[1]")));
  for (const char* text :
       {"Y max= X[i]", "Y min= X[i]", "Y += max(X[i], 6)", "Y += min(6, X[i])", "Y += relu(X[i])"}) {
    EXPECT_EQ(fault({text, {{"i", 3}}}, {1, NAN, 2}, {NAN}), std::nullopt) << text;
  }
}

TEST(Reference, SelectsAndCountsWithIndices) {
  EXPECT_EQ(fault({"Y[i] = select(X[i] > 0 && i != 2, sqrt(X[i]), i)", {{"i", 3}}}, {-1, 9, 4}, {0, 3, 2}),
            std::nullopt);
  EXPECT_EQ(fault({"Y *= X[i]", {{"i", 3}}}, {-1, 9, 4}, {-36}), std::nullopt);
  EXPECT_EQ(fault({"Y[i] = round(X[i]) + 10 * floor(X[i])", {{"i", 3}}}, {-1.5, 2.5, 0.75}, {-22, 22, 1}),
            std::nullopt);
  EXPECT_EQ(fault({"Y[i] = pow(X[i], 3)", {{"i", 2}}}, {-2, 0.5}, {-8, 0.125}), std::nullopt);
  EXPECT_EQ(fault({"Y = log1p(X) / expm1(X)"}, {1e-20}, {1}), std::nullopt);
  EXPECT_EQ(fault({"I[i] = i64(X[i]); Y[i] = X[I[i]]", {{"i", 3}}, {{"X", {3}}}}, {2, 0, 1}, {1, 2, 0}),
            std::nullopt);
}

TEST(Coverage, CountsTheElementsThatRoundingAloneDecides) {
  Floats x{0.5, 0.1};
  Floats y(2);
  const std::vector<void*> arguments{x.data(), y.data()};
  const auto coverage = [&](const char* text) {
    return Checker(parse_program({text, {{"i", 2}}}), arguments, 1, std::nullopt).coverage();
  };
  EXPECT_EQ(coverage("Y[i] = 1 / X[i]").unknown, 0);
  EXPECT_EQ(coverage("Y[i] = select(i == 0, 1, 1 / (exp(log(X[i])) - X[i]))").unknown, 1);
  EXPECT_THAT(coverage("Y[i] = 1 / (exp(log(X[i])) - X[i])").useless_output,
              HasSubstr("no element of Y is a finite number"));
}

// The parameter is the time allowed for the reference: with none at all, it keeps only a few tiles.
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
  EXPECT_EQ(checker.coverage().is_whole, GetParam() > 0);
  const Verdict verdict = checker.check(arguments);
  EXPECT_EQ(verdict.fault, std::nullopt);
  EXPECT_THAT(verdict.relative_error, Optional(::testing::AllOf(::testing::Gt(1e-7), ::testing::Lt(2e-6))));

  for (const std::size_t at : {std::size_t{0}, 33 * n + 141, m * n - 1}) {
    // A typical term is 0.25, so this is less than dropping one of the thousand.
    for (const float wrong : {c[at] + 0.1F, NAN, INFINITY}) {
      const float right = std::exchange(c[at], wrong);
      EXPECT_NE(checker.check_whole(arguments).fault, std::nullopt) << at << " " << wrong;
      const bool is_in_a_corner = at == 0 || at == m * n - 1;
      EXPECT_TRUE(checker.check(arguments).fault || (std::isfinite(wrong) && !is_in_a_corner))
          << at << " " << wrong;
      c[at] = right;
    }
  }
  poison_outputs(program, arguments);
  EXPECT_THAT(checker.check(arguments).fault, Optional(HasSubstr("was never written")));
}

INSTANTIATE_TEST_SUITE_P(WholeAndSampled, MatmulCheck, ::testing::Values(1e9, 0));

TEST(Reference, AgreesWithAPlainLoopOnAPaddedGroupedConvolution) {
  const Program program = parse_program({"Y[n,9*g+o,x] += X[n,3*g+c,2*x+r-1] * W[9*g+o,c,r]",
                                         {{"n", 2}, {"g", 2}, {"o", 9}, {"x", 5}, {"c", 3}, {"r", 3}},
                                         {{"X", {2, 6, 9}}}});
  Floats x(108);
  Floats w(162);
  Floats y(180);
  const std::vector<void*> arguments{x.data(), w.data(), y.data()};
  fill_inputs(program, arguments, 1);
  for (int i = 0; i < 180 * 9; ++i) {
    const int sample = i / 810;
    const int channel = i / 45 % 18;
    if (const int place = 2 * (i / 9 % 5) + i % 3 - 1; place >= 0 && place < 9) {
      y[i / 9] += x[(sample * 6 + channel / 9 * 3 + i / 3 % 3) * 9 + place] * w[channel * 9 + i % 9];
    }
  }
  for (const double allowance_s : {0.0, 1e9}) {
    EXPECT_EQ(Checker(program, arguments, 1, allowance_s).check(arguments).fault, std::nullopt);
  }
}

} // namespace
} // namespace ridgeline::tensor
