// The checker allows whole numbers no error, and a requantised output only its rounding.
#include "core/compiler/tensor/parser.h"
#include "core/compiler/tensor/reference/checker.h"
#include "core/compiler/tensor/reference/inputs.h"
#include "tests/core/input_error.h"

#include <gmock/gmock.h>

namespace ridgeline::tensor {
namespace {

Program parse(const char* text, Type type, std::map<std::string, std::int64_t> extents = {}) {
  return parse_program({.text = text, .extents = std::move(extents), .type = type});
}

TEST(WholeNumbers, GiveAnOutputTheTypeThatHoldsIt) {
  for (const auto& [text, type] :
       {std::pair("Y += X[i] * W[i]", Type::i32), std::pair("Y[i] = X[i] + 1", Type::i32),
        std::pair("Y max= relu(X[i])", Type::u8), std::pair("Y[i] = X[i] + 1.0", Type::u8),
        std::pair("Y[i] = X[i] / 2", Type::u8), std::pair("S += X[i]; Y = S", Type::i32)}) {
    EXPECT_EQ(parse(text, Type::u8, {{"i", 4}}).tensors.back().type, type) << text;
  }
}

TEST(WholeCheck, NoticesASumThatIsOffByOne) {
  constexpr std::size_t side = 40;
  constexpr std::size_t terms = 3000;
  const Program program =
      parse("C[i,j] += A[i,k] * B[j,k]", Type::u8, {{"i", side}, {"j", side}, {"k", terms}});
  std::vector<std::uint8_t> a(side * terms);
  std::vector<std::uint8_t> b(side * terms);
  std::vector<std::int32_t> c(side * side);
  const std::vector<void*> arguments{a.data(), b.data(), c.data()};
  fill_inputs(program, arguments, 1);
  for (std::size_t i = 0; i < c.size() * terms; ++i) {
    c[i / terms] += a[i / terms / side * terms + i % terms] * b[i % (side * terms)];
  }
  for (const std::optional<double> allowance_s : {std::optional<double>(), std::optional(0.0)}) {
    const Checker checker(program, arguments, 1, allowance_s);
    EXPECT_EQ(checker.check(arguments).fault, std::nullopt);
    for (const std::size_t at : {0, 777, 1599}) {
      std::int32_t& element = c[at];
      ++element;
      ASSERT_NE(checker.check_whole(arguments).fault, std::nullopt);
      --element;
    }
  }
}

TEST(WholeCheck, AcceptsOnlyTheNearestByte) {
  const Program program = parse("Y = X * 1.7", Type::i8);
  for (const auto& [input, nearest] : {std::pair(-11, -19), std::pair(100, 127), std::pair(-100, -128)}) {
    auto x = static_cast<std::int8_t>(input);
    std::int8_t y = 0;
    const std::vector<void*> both{&x, &y};
    const Checker checker(program, both, 1, std::nullopt);
    for (int value = -128; value < 128; ++value) {
      y = static_cast<std::int8_t>(value);
      EXPECT_EQ(checker.check(both).fault.has_value(), value != nearest);
    }
  }
}

TEST(WholeCheck, RefusesAnOutputThatAlwaysSaturates) {
  const Program program = parse("Y[i] = X[i] + 300.0", Type::u8, {{"i", 500}});
  std::vector<std::uint8_t> data(500);
  const std::vector<void*> arguments{data.data(), data.data()};
  EXPECT_THAT(Checker(program, arguments, 1, std::nullopt).coverage().useless_output,
              ::testing::HasSubstr("every element of Y is past the range of u8"));
}

} // namespace
} // namespace ridgeline::tensor
