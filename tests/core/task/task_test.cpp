#include "core/compiler/tensor/reference/checker.h"
#include "core/compiler/tensor/reference/inputs.h"
#include "core/task/task.h"
#include "tests/core/input_error.h"

#include <gmock/gmock.h>

namespace ridgeline {
namespace {

using ::testing::HasSubstr;

TEST(Task, EqualTasksHaveOneTextThatParsesBack) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"matmul k=007 n=2 m=1 batch=1 const=B,A", "matmul m=1 n=2 k=7 dtype=f32 const=A,B"},
      {"conv2d ic=1 h=5 w=5 oc=1 kh=3 kw=3 pad=1,2 stride=1,1 dtype=f64",
       "conv2d ic=1 h=5 w=5 oc=1 kh=3 kw=3 pad=1,2,1,2 dtype=f64"},
      {"--einsum 'kj, ik' i=1 j=2 k=3", "--expr 'C[i,j] += A[k,j] * B[i,k]' i=1 j=2 k=3 dtype=f32"},
      {"dense m=1 n=2 k=3 wtype=u8 scale=2e-3 x_zero=07 dtype=u8",
       "dense m=1 n=2 k=3 x_zero=7 scale=0.002 dtype=u8"},
      {"bsr_dense m=1 n=8 k=8 block=4 density=.5", "bsr_dense m=1 n=8 k=8 block=4x4 density=0.5 dtype=f32"},
      {"--expr 'Y[i]+=X[i, r]' r=3 i=2 X=2,2", "--expr 'Y[i] += X[i,r]' X=2x2 i=2 r=3 dtype=f32"},
  };
  for (const auto& [given, text] : cases) {
    EXPECT_EQ(parse_task_text(given).text, text);
    EXPECT_EQ(parse_task_text(text).text, text);
  }
}

TEST(Task, ErrorsNameTheKey) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "name an operator (matmul, dense, conv2d, conv3d, "},
      {"matmal m=1", "did you mean 'matmul'?"},
      {"matmul m=1 n=1", "matmul needs more keys; add, for example, k=512"},
      {"matmul m=1 n=1 k=1 bach=2", "unknown key 'bach'; did you mean 'batch'?"},
      {"matmul m=0 n=1 k=1", "m must be a whole number from 1 to 2147483647, not '0'"},
      {"matmul m=1 n=-4 k=1", "n must be a whole number"},
      {"matmul m=1 n=1 k=99999999999999999999", "k must be a whole number"},
      {"matmul m=2000000000 n=2000000000 k=2000000000", "A would have 4e+18 elements"},
      {"matmul m=1 m=2", "m is given twice"},
      {"matmul 512", "'512' is not of the form key=value"},
      {"matmul m=1 n=1 k=1 const=C", "const: unknown input 'C'; known: A, B"},
      {"matmul m=1 n=1 k=1 dtype=f8", "dtype must be one of f32, f64"},
      {"dense m=1 n=1 k=1 act=rlu", "unknown act 'rlu'; did you mean 'relu'?"},
      {"conv2d ic=3 h=5 w=5 oc=4 kh=3 kw=3 groups=2", "groups=2 must divide both ic=3 and oc=4"},
      {"conv2d ic=1 h=2 w=5 oc=1 kh=3 kw=3", "the window spans 3 (kh=3, dilation 1), but h=2"},
      {"conv2d ic=1 h=5 w=5 oc=1 kh=3 kw=3 pad=1,2,3", "pad must be one number or top,left,bottom,right"},
      {"conv2d ic=12 h=5 w=5 oc=8 kh=3 kw=3 layout=nchw8c", "needs ic to be a multiple of 8, but it is 12"},
      {"pool2d c=1 h=5 w=5 kh=2 kw=2 pad=2", "a window with nothing but padding"},
      {"blur h=5 w=5 k=3 sigma=-1", "sigma must be a number from 0.1"},
      {"map n=4 fn=erff", "did you mean 'erf'?"},
      {"dense m=1 n=1 k=1 x_zero=3", "x_zero=3 needs dtype=i8 or dtype=u8"},
      {"dense m=1 n=1 k=1 w_zero=128 dtype=i8", "w_zero must be a whole number from -128 to 127"},
      {"dense m=1 n=1 k=1 y_zero=3 dtype=u8", "y_zero=3 needs a scale"},
      {"dense m=1 n=1 k=1 scale=0 dtype=u8", "scale must be 'channel' or a number"},
      {"dense m=1 n=1 k=1 act=gelu dtype=u8", "dtype=u8 takes only relu"},
      {"bsr_dense m=1 n=8", "add, for example, k=768 block=16x1 density=0.1"},
      {"bsr_dense m=1 n=8 k=8 block=3x1 density=1", "block=3x1 must divide n=8 and k=8"},
      {"bsr_dense m=1 n=8 k=8 block=1 density=0", "density must be above 0 and at most 1"},
      {"bsr_dense m=1 n=99999 k=99999 block=1 density=1", "give a larger block"},
      {"bsr_dense m=1 matrix=a.mtx density=1", "leave them out with matrix=FILE"},
      {"--einsum 'ik,kj->iz' i=1 j=1 k=1", "column 9: index 'z' is in no operand"},
      {"--einsum 'ik,kj->ij' i=1 k=1", "column 5: index 'j' has no extent"},
      {"--einsum '...k->k' k=1", "'...' is not supported"},
      {"--expr 'Y[i] = X[i]' i=2 z=3", "unknown index 'z'"},
      {"--expr 'Y[i] = X[i]' i=2 X=2x0", "each size of X must be a whole number"},
  };
  for (const auto& [text, message] : cases) {
    const std::string& task = text;
    EXPECT_THAT(testing::input_error([&] { return parse_task_text(task); }), HasSubstr(message));
  }
}

// Holds a task's arguments, for a plain loop to fill in the output.
struct Arrays {
  explicit Arrays(const std::string& text) : program(parse_task_text(text).program()) {
    for (const int argument : program.arguments()) {
      pointers.push_back(data.emplace_back(program.tensors[argument].elements()).data());
    }
    fill_inputs(program, pointers, 1);
  }
  [[nodiscard]] std::optional<std::string> fault() const {
    return tensor::Checker(program, pointers, 1, std::nullopt).check(pointers).fault;
  }

  tensor::Program program;
  std::vector<std::vector<float>> data;
  std::vector<void*> pointers;
};

TEST(Catalogue, BatchedMatmulAndDenseMatchPlainLoops) {
  Arrays matmul("matmul batch=2 m=3 n=4 k=5");
  Arrays dense("dense m=6 n=4 k=5");
  for (int row = 0; row < 6; ++row) {
    for (int column = 0; column < 4; ++column) {
      for (int k = 0; k < 5; ++k) {
        matmul.data[2].at(row * 4 + column) +=
            matmul.data[0].at(row * 5 + k) * matmul.data[1].at(row / 3 * 20 + k * 4 + column);
        dense.data[2].at(row * 4 + column) +=
            dense.data[0].at(row * 5 + k) * dense.data[1].at(column * 5 + k);
      }
    }
  }
  EXPECT_EQ(matmul.fault(), std::nullopt);
  EXPECT_EQ(dense.fault(), std::nullopt);
}

TEST(Catalogue, Conv2dWithEveryKeyMatchesAPlainLoop) {
  for (const std::string layout : {"nchw", "nhwc"}) {
    Arrays arrays("conv2d n=2 ic=4 h=7 w=6 oc=6 kh=3 kw=2 stride=2,1 pad=1,2,3,0 dilation=1,3 groups=2 "
                  "bias=1 residual=1 act=relu layout=" +
                  layout);
    const auto at = [&](int n, int channel, int y, int x, int channels, int height, int width) {
      return layout == "nchw" ? ((n * channels + channel) * height + y) * width + x
                              : ((n * height + y) * width + x) * channels + channel;
    };
    // (7 + 4 - 3) / 2 + 1 rows, and (6 + 2 - 4) + 1 columns.
    ASSERT_EQ(arrays.data[4].size(), 2U * 6 * 5 * 5);
    for (int i = 0; i < 300; ++i) {
      const int n = i / 150;
      const int channel = i / 25 % 6;
      const int out = at(n, channel, i / 5 % 5, i % 5, 6, 5, 5);
      float sum = arrays.data[2].at(channel) + arrays.data[3].at(out);
      for (int tap = 0; tap < 12; ++tap) {
        const int y = i / 5 % 5 * 2 + tap / 2 % 3 - 1;
        const int x = i % 5 + tap % 2 * 3 - 2;
        if (y >= 0 && y < 7 && x >= 0 && x < 6) {
          sum += arrays.data[0].at(at(n, channel / 3 * 2 + tap / 6, y, x, 4, 7, 6)) *
                 arrays.data[1].at(channel * 12 + tap);
        }
      }
      arrays.data[4][out] = std::max(sum, 0.0F);
    }
    EXPECT_EQ(arrays.fault(), std::nullopt) << layout;
  }
}

} // namespace
} // namespace ridgeline
