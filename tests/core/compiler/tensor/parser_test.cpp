#include "core/compiler/tensor/parser.h"
#include "tests/core/input_error.h"

#include <gmock/gmock.h>

namespace ridgeline::tensor {
namespace {

using ::testing::ElementsAre;
using ::testing::StartsWith;

TEST(Parser, FindsTheArgumentsTheirShapesAndTheWork) {
  const Program program = parse_program(
      {"T[i,j] += B[k,j] * A[2*i+1,k]\nY[j,i] = relu(T[i,j] + bias[j])", {{"i", 3}, {"j", 4}, {"k", 5}}});
  std::vector<std::string> names;
  std::vector<std::vector<std::int64_t>> shapes;
  for (const int argument : program.arguments()) {
    names.push_back(program.tensors[argument].name);
    shapes.push_back(program.tensors[argument].shape);
  }
  EXPECT_THAT(names, ElementsAre("B", "A", "bias", "Y"));
  EXPECT_THAT(shapes, ElementsAre(ElementsAre(5, 4), ElementsAre(6, 5), ElementsAre(4), ElementsAre(4, 3)));
  EXPECT_EQ(program.flops(), 2 * 60 + 2 * 12);
}

TEST(Parser, ArithmeticOnIndicesWidensWhereItCouldOverflow) {
  const auto type_of = [](const std::string& text, Type dtype = Type::u8) {
    return parse_program({.text = text, .extents = {{"i", 50000}}, .type = dtype}).tensors.back().type;
  };
  EXPECT_EQ(type_of("Y[i] = i * 40000"), Type::i32);
  EXPECT_EQ(type_of("Y[i] = i * i"), Type::i64);
  EXPECT_EQ(type_of("Y[i] = i * 3000000000"), Type::i64);
  EXPECT_EQ(type_of("Y[i] = ipow(i, 2)"), Type::i64);
  EXPECT_EQ(type_of("Y += X[i] * i"), Type::i64);
  EXPECT_EQ(type_of("T[i] = i + 1; Y[i] = T[i] * T[i]"), Type::i64);
  EXPECT_EQ(type_of("Y += (i > 0) * 50000"), Type::i64);
  EXPECT_EQ(type_of("Y[i] = i", Type::i64), Type::i64);
  EXPECT_EQ(type_of("Y[i] = i32(i) * i"), Type::i32);
  EXPECT_EQ(type_of("Y += X[i] * X[i]"), Type::i32);
}

TEST(Parser, TidyTextIsTheSameForAnySpacing) {
  EXPECT_EQ(tidy(" M [ i ]max =X[ i , 2*j - 1 ]\r\n\r\nY[i]=max(-M[i],1e-3)*\n-2;"),
            "M[i] max= X[i,2*j-1]; Y[i] = max(-M[i], 1e-3) * -2");
}

TEST(Parser, ErrorsPointAtTheirColumn) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "column 1: expected a stage"},
      {"C[i,j] += A[i,q] * B[q,j]", "column 15: index 'q' has no extent; add one, such as q=512"},
      {"C[i,j] += A[i,j", "column 16: expected ',' or ']', but found the end"},
      {"C[i,j] -= A[i,j]", "column 8: expected '=', '+=', '*=', 'max=' or 'min='"},
      {"C[i] = A[i,j]", "column 12: index 'j' is not on the left"},
      {"C[i,j] = A[i*j]", "column 13: an index must be affine"},
      {"C[i,i] = A[j]", "column 5: the left side must write each element once"},
      {"C[i+j] = 1", "column 3: the left side must write each element once"},
      {"C[0*i,j] = 1", "column 1: index 'i' cancels out"},
      {"C[i,j] = rulu(A[i,j])", "column 10: unknown function 'rulu'; did you mean 'relu'?"},
      {"C[i,j] = max(A[i,j])", "column 10: max takes two arguments"},
      {"C[i,j] = A[i,j] + A[i]", "column 19: A has 2 dimensions, but is read here with 1"},
      {"C[i,j] = C[i,j] + 1", "column 10: C cannot be read by the stage that writes it"},
      {"C[i,j] = A[i,j]; A[i,j] = 1", "column 18: A is already in use"},
      {"C[i,j] = A[i,j] × 2", "column 17: '×' has no meaning"},
      {"C[i,j] = A[i/0,j]", "column 13: '/' in an index needs a positive number"},
      {"C[i,j] = A[(i-1)%2,j]", "column 17: the left side of '%' must be affine and never negative"},
      {"C[i,j] = A[2000000000*i,j]", "column 22: this index goes past the limit"},
      {"C[i,j] = A[P[i],j]", "column 12: P is f32, and an index must be a whole number; add P=i64"},
      {"C[i,j] = A[i32(P[i]),j]", "column 12: an index cannot call a function"},
      {"P[i] = i; C[i,j] = A[P[i]+1,j]", "column 22: an index that is read from a tensor must stand alone"},
      {"C[i,j] = select(A[i,j], 1)", "column 10: select takes three arguments"},
      {"C[i,j] = ipow(A[i,j], 2)", "column 10: ipow takes whole numbers"},
      {"C[i,j] = ipow(i + 2, 99)", "column 25: the arithmetic on indices that ends here may overflow i64"},
      {"C[i,j] = 1e99", "column 10: '1e99' is not a number that f32 can hold"},

      {"C[i,j] = A[i] B[j]", "column 15: expected an operator or ';', but found 'B'"},
      {"C[i,j] = " + std::string(100000, '('), "column 75: this is nested more than 64 deep"},
      {"C[i,j] = A[i]\nD[i] = C[i,", "line 2, column 12: expected an index"},
  };
  for (const auto& [text, message] : cases) {
    const Source source{text, {{"i", 4}, {"j", 5}}};
    EXPECT_THAT(testing::input_error([&] { return parse_program(source); }),
                StartsWith("--expr, " + message));
  }
}

} // namespace
} // namespace ridgeline::tensor
