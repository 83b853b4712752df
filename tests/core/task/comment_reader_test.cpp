#include "core/base/files/file.h"
#include "core/base/text.h"
#include "core/task/task.h"
#include "core/task/user_kernel/kernel.h"
#include "tests/core/input_error.h"

#include <gmock/gmock.h>

namespace ridgeline {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

// Its lines are numbered from 2.
const std::string usual = R"(kernel scale<VEC>
let n = 1000
knob VEC = 4, 1, 2 default 2  # lanes
knob THREADS = [32 * i for i in range(1, 4)]
require VEC * THREADS <= 256
input f32 x[n] = random(0, 2)
output f32 y[n]
scalar i32 n
grid ceil(n / (VEC * THREADS))
block THREADS
)";

std::string npy(const std::string& dictionary, const std::string& data) {
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(dictionary.size()) + '\0' + dictionary +
         data;
}

std::string changed(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

class CommentReaderTest : public ::testing::Test {
protected:
  Task read(const std::string& lines, std::vector<std::string> words = {}) {
    write_file(path, "/* ridgeline\n" + lines + "*/\n" + body);
    words.insert(words.begin(), path.string());
    return parse_task(words);
  }
  std::string error(const std::string& from, const std::string& to) {
    return testing::input_error([&] { return read(changed(usual, from, to)); });
  }

  TemporaryFolder folder;
  std::filesystem::path path = folder.path() / "my kernel.cu";
  std::string body = "template <int V> __global__ void scale(const float* x, float* y, int n) {}\n";
};

TEST_F(CommentReaderTest, NoLineOfTheDescriptionIsPassedOver) {
  const std::string code = body;
  for (const char* line :
       {"//\u00a0ridgeline:\u00a0require\u00a0VEC\u202f==\u00a02",
        "\u00a0\u00a0// ridgeline\u00a0: require VEC == 2", "// ridgeline require VEC == 2",
        "// Ridgeline require VEC == 2", "/* ridgeline require VEC == 2 */",
        "//! ridgeline\uff1arequire VEC == 2", "int unused; // ridgeline: require VEC == 2"}) {
    body = line + ("\n" + code);
    EXPECT_EQ(read(usual).kernel()->space.size().count, 3) << line;
  }
  body = "// ridgeline knbo UNROLL = 1, 2\n" + code;
  EXPECT_THAT(testing::input_error([&] { return read(usual); }),
              HasSubstr("line 13, column 14: unknown word 'knbo'"));
}

TEST_F(CommentReaderTest, CommentsAboutRidgelineAreNoPartOfTheDescription) {
  body = "// Ridgeline kernel for scaling, version 2\n// ridgeline tune scale.cu n=64\n// Ridgeline picks "
         "VEC = 4\n"
         "// ridgeline::tune is not called\nconst char* text = \"// ridgeline: require VEC == 2\";\n" +
         body;
  EXPECT_EQ(read(usual).kernel()->space.size().count, 8);
}

TEST_F(CommentReaderTest, GivesTheSpaceTheArgumentsAndTheLaunch) {
  const auto kernel = read(usual + "define HALF = n / 2\nshared VEC * 64\nflops n\nbytes 8 * n\n").kernel();
  EXPECT_EQ(kernel->language, Language::cuda);
  EXPECT_EQ(kernel->space.size().count, 8); // Only 4 × 96 is too many.
  EXPECT_EQ(to_string(kernel->space.knobs(), kernel->usual), "VEC=2,THREADS=32");
  EXPECT_EQ(name_of(*kernel, kernel->call, kernel->usual), "scale<2>");
  EXPECT_THAT(macros_of(*kernel, kernel->usual), ElementsAre(Pair("HALF", "500.0"), Pair("THREADS", "32")));
  const Geometry geometry = kernel->call.geometry(kernel->usual);
  EXPECT_THAT(geometry.grid, ElementsAre(16, 1, 1));
  EXPECT_THAT(geometry.block, ElementsAre(32, 1, 1));
  EXPECT_EQ(geometry.shared_bytes, 128);
  EXPECT_EQ(kernel->test_data.buffers.at(0).high, 2);
  EXPECT_EQ(kernel->test_data.buffers.at(1).fill, Buffer::Fill::none);
  EXPECT_EQ(kernel->parameters.at(2).value(kernel->usual), 1000);
  EXPECT_EQ(kernel->flops, 1000);
  EXPECT_EQ(kernel->bytes(kernel->usual), 8000);
}

TEST_F(CommentReaderTest, AnOverrideIsPartOfTheTasksText) {
  const Task task = read(usual, {"n=2**12"});
  EXPECT_EQ(task.title, "my kernel.cu n=2**12");
  EXPECT_EQ(parse_task_text(task.text).kernel()->test_data.buffers.at(0).count, 4096);
  EXPECT_THAT(testing::input_error([&] { return read(usual, {"m=4"}); }), HasSubstr("unknown constant 'm'"));
  EXPECT_THAT(testing::input_error([&] { return read(usual, {"VEC=4"}); }), HasSubstr("--only VEC=4"));
}

TEST_F(CommentReaderTest, LineCommentsWithWindowsEndingsReadTheSame) {
  const auto plain = read(usual).kernel();
  write_file(path,
             "\xEF\xBB\xBF// ridgeline: " + join(split(usual, '\n'), "\r\n//ridgeline:\t") + "\r\n" + body);
  const auto kernel = parse_task({path.string()}).kernel();
  EXPECT_EQ(kernel->space.knobs(), plain->space.knobs());
  EXPECT_EQ(kernel->call.name, "scale<VEC>");
  EXPECT_EQ(kernel->call.geometry(kernel->usual).grid[0], 16);
}

TEST_F(CommentReaderTest, DataComesFromFilesListsAndFormulasOfTheIndex) {
  write_file(folder.path() / "x.npy",
             npy("{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }\n", std::string(24, '\0')));
  const auto kernel = read(changed(changed(usual, "x[n] = random(0, 2)", "x = \"x.npy\""), "y[n]",
                                   "y[6] = 1.5 expect 'x.npy'") +
                           "constant u8 w[3] = [7, 8, 9]\nconstant u8 v[40000] = i % 251\n")
                          .kernel();
  const std::vector<Buffer>& buffers = kernel->test_data.buffers;
  EXPECT_EQ(buffers.at(0).count, 6);
  EXPECT_EQ(buffers.at(0).file.offset, 70);
  EXPECT_EQ(buffers.at(1).low, 1.5);
  EXPECT_EQ(buffers.at(1).expected.path, buffers.at(0).file.path);
  EXPECT_EQ(read_file(buffers.at(2).file.path), "\x07\x08\x09");
  EXPECT_EQ(read_file(buffers.at(3).file.path).at(39999), 39999 % 251);
  EXPECT_EQ(kernel->parameters.size(), 3);
}

TEST_F(CommentReaderTest, AnUnfitDataFileIsRefused) {
  const auto with = [&](const std::string& content) {
    write_file(folder.path() / "x.npy", content);
    return error("random(0, 2)", "\"x.npy\"");
  };
  const std::string data(4000, '\0');
  EXPECT_THAT(with("1,2,3"), HasSubstr("is not a .npy file"));
  EXPECT_THAT(with(npy("{'descr': '<f8', 'shape': (500,)}", data)),
              HasSubstr("holds 500 elements of f64, but x needs 1000 of f32"));
  EXPECT_THAT(with(npy("{'descr': '>f4', 'shape': (1000,)}", data)), HasSubstr("little-endian"));
  EXPECT_THAT(with(npy("{'descr': '<f4', 'shape': (1001,)}", data)), HasSubstr("is cut short"));
  EXPECT_THAT(with(npy("{'descr': '<f4', 'fortran_order': True, 'shape': (10, 100)}", data)),
              HasSubstr("Fortran order"));
}

TEST_F(CommentReaderTest, EachFaultNamesItsFileAndLine) {
  EXPECT_THAT(error("VEC * THREADS <=", "VEC * THREDS <="),
              HasSubstr("my kernel.cu, line 6, column 15: unknown name 'THREDS'; did you mean 'THREADS'?"));
  EXPECT_THAT(error("<= 256", "<= 2"), HasSubstr("line 6, column 9: the space is empty"));
  EXPECT_THAT(error("require", "requires"), HasSubstr("line 6, column 1: unknown word 'requires'"));
  EXPECT_THAT(error("kernel scale<VEC>", ""), HasSubstr("the kernel's name is missing"));
  EXPECT_THAT(error("scale<VEC>", "scal<VEC>"),
              HasSubstr("line 2, column 8: unknown function 'scal'; did you mean 'scale'?"));
  EXPECT_THAT(error("scale<VEC>", "scale(); evil"),
              HasSubstr("line 2, column 8: expected a function's name"));
  EXPECT_THAT(error("scalar i32 n", ""), HasSubstr("takes 3 parameters, but the description gives 2: x, y"));
  EXPECT_THAT(error("input f32", "input f64"), HasSubstr("takes 'const float* x' as parameter 1"));
  EXPECT_THAT(error("scalar i32 n", "input i32 m[4]"), HasSubstr("takes 'int n' as parameter 3"));
  EXPECT_THAT(error("y[n]", "y[n"), HasSubstr("line 8, column 15: expected ']'"));
  EXPECT_THAT(error("y[n]", "y[n * VEC]"), HasSubstr("line 8, column 18: this must be the same for every"));
  EXPECT_THAT(error("output", "input"), HasSubstr("the kernel has no output"));
  EXPECT_THAT(error("default 2", "default 3"), HasSubstr("line 4, column 28: the default must be one of"));
  EXPECT_THAT(error("4, 1, 2 default 2", "'1 // x'"), HasSubstr("line 4, column 12: a value of VEC cannot"));
  EXPECT_THAT(error("ceil(n / (VEC * THREADS))", "n / 3"),
              HasSubstr("line 10, column 6: a size must be whole"));
  EXPECT_THAT(error("block THREADS", ""), HasSubstr("a GPU kernel needs its launch"));
  EXPECT_THAT(error("i32 n", "i32 n = 0.5"), HasSubstr("line 9, column 16: i32 cannot hold 0.5"));
  write_file(path, body);
  EXPECT_THAT(testing::input_error([&] { return parse_task({path.string()}); }), HasSubstr("no description"));
}

TEST_F(CommentReaderTest, WhatMacrosCouldChangeIsLeftToTheCompiler) {
  body = "__global__ void scale(POINTERS, int n) {}";
  EXPECT_NO_THROW(read(usual));
  body = "#include \"elsewhere.h\"";
  EXPECT_NO_THROW(read(usual));
}

TEST(Examples, EachIsDescribedInFull) {
  std::vector<std::string> found;
  for (const auto& entry : std::filesystem::directory_iterator(EXAMPLES)) {
    if (entry.is_directory()) {
      continue;
    }
    const auto kernel = parse_task({entry.path().string()}).kernel();
    EXPECT_GT(kernel->space.size().count, 50) << entry.path();
    found.push_back(entry.path().stem().string() + " " + to_string(kernel->language));
  }
  EXPECT_THAT(found, ::testing::UnorderedElementsAre("matmul opencl", "reduction opencl", "stencil cuda",
                                                     "transpose c", "histogram c++"));
}

} // namespace
} // namespace ridgeline
