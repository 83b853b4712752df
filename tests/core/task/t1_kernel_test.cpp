#include "core/base/files/file.h"
#include "core/task/user_kernel/t1/t1.h"
#include "tests/core/input_error.h"

#include <gmock/gmock.h>

namespace ridgeline {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

const std::string output = R"({"Name": "y", "Type": "float", "MemoryType": "Vector", "Size": 4})";

class T1KernelTest : public ::testing::Test {
protected:
  // `members` start on line 3, and `arguments` are on the line after them.
  SourceKernel read(const std::string& members, const std::string& arguments = output,
                    Overrides overrides = {}) {
    write_file(folder.path() / "add.cu", "__global__ void add(PARAMETERS) {}");
    write_file(path, R"({"ConfigurationSpace": {"TuningParameters": [
      {"Name": "bx", "Values": "[32, 64]", "Default": [64]}, {"Name": "tile", "Values": [3, 5], "Default": 9}]},
      "KernelSpecification": {"KernelFile": "add.cu", "LocalSize": {"X": "bx"}, )" +
                         members + ",\n\"Arguments\": [" + arguments + "]}}");
    return read_t1_kernel(path, std::move(overrides));
  }
  Extent grid(const std::string& members, Overrides overrides = {}) {
    const SourceKernel kernel = read(cuda + members, output, std::move(overrides));
    return kernel.call.geometry(kernel.usual).grid;
  }

  TemporaryFolder folder;
  std::filesystem::path path = folder.path() / "add.json";
  std::string cuda =
      R"("Language": "CUDA", "KernelName": "add", "GlobalSize": {"X": "1000 / tile", "Y": "2"})";
};

TEST_F(T1KernelTest, TheGridFollowsTheSizeTypeOrElseTheProblemSize) {
  EXPECT_THAT(grid(""), ElementsAre(333, 2, 1));
  EXPECT_THAT(grid(R"(, "GlobalSizeType": "OpenCL")"), ElementsAre(6, 2, 1));
  const std::string problem = R"(, "ProblemSize": [1000, 7], "GridDivX": ["bx", "tile"], "GridDivZ": ["no"])";
  EXPECT_THAT(grid(problem), ElementsAre(6, 7, 1));
  EXPECT_THAT(grid(problem, {{"ProblemSize", "200"}}), ElementsAre(2, 1, 1));
}

TEST_F(T1KernelTest, ReadsEachKindOfArgument) {
  const SourceKernel kernel = read(cuda + R"(, "ProblemSize": 10, "CompilerOptions": ["-DA=1 -std=c++17"],
      "ReferenceArguments": [{"TargetName": "y", "FillType": "Constant", "FillValue": 2,
                              "ValidationMethod": "SideBySideComparison", "ValidationThreshold": 0.5}])",
                                   output + R"(,
      {"Name": "w", "Type": "float2", "MemoryType": "Vector", "AccessType": "ReadOnly", "MemType": "Constant",
       "FillType": "Random", "FillValue": 3, "Size": "ProblemSize[0] + max(tile) - 1"},
      {"Name": "lut", "Type": "uint8", "MemoryType": "Symbol", "FillType": "Generator", "DataSource": "65 + i",
       "Size": 3},
      {"Type": "int32", "MemoryType": "Scalar", "FillValue": 7},
      {"Type": "double", "MemoryType": "Local", "Size": "bx"})");
  const std::vector<Buffer>& buffers = kernel.test_data.buffers;
  ASSERT_EQ(buffers.size(), 4);
  EXPECT_EQ(buffers[0].role, Buffer::Role::output);
  EXPECT_EQ(load(Type::f32, &read_file(buffers[0].expected.path)[12]), 2);
  EXPECT_EQ(kernel.test_data.tolerance.absolute, 0.5);
  EXPECT_EQ(buffers[1].count, 28);
  EXPECT_EQ(buffers[1].high, 3);
  EXPECT_EQ(buffers[2].role, Buffer::Role::constant);
  EXPECT_EQ(read_file(buffers[3].file.path), "ABC");
  ASSERT_EQ(kernel.parameters.size(), 3);
  EXPECT_EQ(kernel.parameters[2].value(kernel.usual), 7);
  EXPECT_EQ(kernel.call.geometry(kernel.usual).shared_bytes, 512);
  EXPECT_THAT(kernel.flags, Contains("-DA=1"));
  EXPECT_THAT(macros_of(kernel, kernel.usual), Contains(Pair("kernel_tuner", "1")));
}

TEST_F(T1KernelTest, AFaultNamesTheLine) {
  const auto error = [&](const std::string& members, const std::string& arguments = output) {
    return testing::input_error([&] { return read(members, arguments); });
  };
  EXPECT_THAT(error(R"("Language": "CUDA")"), HasSubstr("add.json, line 3: \"KernelName\" is missing"));
  EXPECT_THAT(error(R"("Language": "Vulkan", "KernelName": "add")"),
              HasSubstr("line 3: Ridgeline takes CUDA"));
  EXPECT_THAT(error(cuda, R"({"Type": "float", "MemoryType": "Vector", "Size": 4, "FillType": "Script"})"),
              HasSubstr("line 4: Ridgeline takes Constant, Random, Generator, BinaryRaw"));
  EXPECT_THAT(error(cuda, R"#({"Type": "float", "MemoryType": "Vector", "Size": "open('x')"})#"),
              HasSubstr("line 4, \"Size\", column 1: unknown function 'open'"));
  EXPECT_THAT(error(cuda, ""), HasSubstr("the kernel has no output"));
}

} // namespace
} // namespace ridgeline
