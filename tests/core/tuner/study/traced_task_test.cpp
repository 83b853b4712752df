#include "core/tuner/study/traces/traced_task.h"

#include "core/base/files/file.h"
#include "core/task/task.h"
#include "core/task/user_kernel/kernel.h"

#include <gmock/gmock.h>

namespace ridgeline::study {
namespace {

std::string text_of(const char* name, const char* detail) {
  const std::optional<TracedTask> task = traced_task(name, detail);
  EXPECT_NO_THROW(static_cast<void>(task ? parse_task_text(task->text) : Task()));
  return task ? task->text : "none";
}

TEST(TracedTask, TakesTheShapesOfProducts) {
  EXPECT_EQ(text_of("aten::mm", R"({"Input Dims":[[64,4096],[4096,100]],"Input type":["c10::Half"]})"),
            "matmul m=64 n=100 k=4096 dtype=f16");
  EXPECT_EQ(text_of("aten::matmul", R"({"Input Dims":[[2,3,5,7],[2,3,7,9]]})"), "matmul m=5 n=9 k=7 batch=6");
  EXPECT_EQ(text_of("aten::addmm", R"({"Input Dims":[[9],[5,7],[7,9],[],[]]})"), "matmul m=5 n=9 k=7 bias=1");
  EXPECT_EQ(text_of("aten::linear", R"({"Input Dims":[[2,5,7],[9,7],[]]})"), "dense m=10 n=9 k=7");
}

TEST(TracedTask, TakesAConvolutionsStrideOrSaysThatItIsMissing) {
  EXPECT_EQ(text_of("aten::conv2d", R"({"Input Dims":[[1,8,20,30],[16,4,3,5],[16]],
                                        "Concrete Inputs":["","","","[2, 1]","[1, 2]","[1, 1]","2"]})"),
            "conv2d n=1 ic=8 h=20 w=30 oc=16 kh=3 kw=5 groups=2 bias=1 stride=2,1 pad=1,2,1,2 dilation=1,1");
  EXPECT_THAT(traced_task("aten::conv2d", R"({"Input Dims":[[1,8,20,30],[16,8,3,3]]})")->caveat,
              testing::HasSubstr("no stride"));
}

TEST(TracedTask, TakesLayoutsFromTheStrides) {
  EXPECT_EQ(text_of("aten::addmm", R"({"Input Dims":[[9],[5,7],[7,9]],"Input Strides":[[1],[7,1],[1,7]]})"),
            "dense m=5 n=9 k=7 bias=1");
  EXPECT_EQ(text_of("aten::mm", R"({"Input Dims":[[5,7],[7,1]],"Input Strides":[[7,1],[1,1]]})"),
            "matmul m=5 n=1 k=7");
  EXPECT_THAT(
      traced_task("aten::mm", R"({"Input Dims":[[5,7],[7,9]],"Input Strides":[[1,5],[9,1]]})")->caveat,
      testing::HasSubstr("transposed"));
  EXPECT_EQ(text_of("aten::conv2d", R"({"Input Dims":[[1,8,4,6],[2,8,1,1]],"Input Strides":[[192,1,48,8]]})"),
            "conv2d n=1 ic=8 h=4 w=6 oc=2 kh=1 kw=1 layout=nhwc");
}

TEST(TracedTask, IsNothingForWhatNoOperatorComputes) {
  EXPECT_EQ(text_of("aten::mm", "{}"), "none");
  EXPECT_EQ(text_of("aten::mm", R"({"Input Dims":[[4,5],[6,7]]})"), "none");
  EXPECT_EQ(text_of("aten::mm", R"({"Input Dims":[[4,5],[5,7]],"Input type":["int"]})"), "none");
  EXPECT_EQ(text_of("aten::conv2d", R"({"Input Dims":[[1,8,9,9],[8,0,3,3]]})"), "none");
  EXPECT_EQ(text_of("aten::convolution", R"({"Input Dims":[[1,8,9,9],[8,8,3,3]],
                    "Concrete Inputs":["","","","[1, 1]","[0, 0]","[1, 1]","True"]})"),
            "none");
}

TEST(TracedTask, AKernelsOutlineIsADescriptionOnceItsRemarksAreTakenUp) {
  const char* detail = R"({"grid":[50,2,1],"block":[256,1,1]})";
  std::string text = kernel_outline(*traced_launch("void ns::scale<4>(float*)", detail));
  EXPECT_THAT(text, testing::HasSubstr("grid    50, 2, 1\n   block   256, 1, 1"));
  for (const std::string word : {"knob", "input", "output", "scalar"}) {
    text.erase(text.find("# " + word), 2);
  }
  const TemporaryFolder folder;
  write_file(folder.path() / "scale.cu", text + "__global__ void scale(const float*, float*, int) {}\n");
  EXPECT_EQ(parse_task({(folder.path() / "scale.cu").string()}).kernel()->call.name, "scale");
  EXPECT_THAT(traced_launch("../a */b", detail)->kernel, testing::MatchesRegex("[A-Za-z_]+"));
}

} // namespace
} // namespace ridgeline::study
