#include "core/base/error.h"
#include "tests/core/network/importers/reading.h"

#include <zlib.h>

namespace ridgeline::importers {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

using BadOnnx = ModelTest;

std::string classifier(const std::string& batch) {
  return onnx_model("(float[" + batch + R"(,3,8,8] image) => (float y)
    <int64[2] sizes = {0, -1}, int64[2] picks = {1, 0}, int64[1] one = {1}, int64[1] far = {9}> {
    c = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(image, w)
    p = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(c)
    g = Gather<axis = 1>(p, picks)
    s = Slice(g, one, far, one)
    j = Concat<axis = 1>(s, s)
    t = Transpose<perm = [0, 2, 3, 1]>(j)
    r = Reshape(t, sizes)
    logits = Gemm(r, v)
    y = Softmax(logits) })",
                    {{"w", {2, 3, 1, 1}}, {"v", {8, 2}}});
}

std::string floats(const std::vector<float>& list) {
  return {reinterpret_cast<const char*>(list.data()), list.size() * sizeof(float)};
}

TEST_F(BadOnnx, AForeignFileIsNoNetwork) {
  for (const char* text : {"", "{\"a\": 1}", "PK\x03\x04 a checkpoint"}) {
    EXPECT_THAT(refusal(text), HasSubstr("neither an ONNX nor a TFLite model"));
    EXPECT_FALSE(is_network_file(path()));
  }
  EXPECT_FALSE(is_network_file(folder.path()));
  EXPECT_FALSE(is_network_file(folder.path() / "absent"));
}

TEST_F(BadOnnx, ACutFileIsKnownAsOne) {
  const std::string model = classifier("1");
  for (std::size_t size = 3; size < model.size(); ++size) {
    ASSERT_THAT(refusal(model.substr(0, size)), HasSubstr("cut short")) << size;
    ASSERT_TRUE(is_network_file(path()));
  }
}

TEST_F(BadOnnx, DamageNeverCrashes) {
  expect_damage_is_survived(classifier("1"));
}

TEST_F(BadOnnx, GzipIsReadAsThePlainFileIs) {
  const std::string model = classifier("1");
  const fs::path packed = folder.path() / "packed";
  gzFile file = gzopen(packed.c_str(), "wb");
  gzwrite(file, model.data(), model.size());
  gzclose(file);
  EXPECT_EQ(read_network(packed, {}, 1).fingerprint, read(model).fingerprint);
}

TEST_F(BadOnnx, ACycleIsSpeltOut) {
  EXPECT_THAT(
      refusal(onnx_model("(float[2] x) => (float y) { a = Add(x, c) b = Relu(a) c = Relu(b) y = Relu(c) }")),
      HasSubstr("cycle: 'a' → 'b' → 'c' → 'a'"));
}

TEST_F(BadOnnx, MissingWeightsNameTheirNode) {
  EXPECT_THAT(refusal(onnx_model("(float[2,2] x) => (float y) { y = MatMul(x, w) }")),
              HasSubstr("node 'y' reads 'w'"));
  EXPECT_THAT(refusal(onnx_model("(float[2,2] x) => (float y) <float[2,2] w = {1.0}> { y = MatMul(x, w) }")),
              HasSubstr("tensor 'w': it has 4 bytes of weights, but 2x2 in f32 takes 16"));
}

TEST_F(BadOnnx, AnOpenDimensionSaysWhatToPass) {
  EXPECT_THAT(refusal(classifier("n")), AllOf(HasSubstr("input 'image'"), HasSubstr("[n, 3, 8, 8]"),
                                              HasSubstr("--shape image=1x3x8x8")));
}

TEST_F(BadOnnx, AShapeMustFitItsInput) {
  EXPECT_THAT(refusal(classifier("n"), {{"imag", {1, 3, 8, 8}}}), HasSubstr("did you mean 'image'?"));
  EXPECT_THAT(refusal(classifier("n"), {{"image", {3, 8, 8}}}),
              AllOf(HasSubstr("takes 4 sizes and not 3"), HasSubstr("--shape image=1x3x8x8")));
  EXPECT_THAT(refusal(classifier("n"), {{"image", {1, 5, 8, 8}}}),
              AllOf(HasSubstr("node 'c' (Conv): weights of 2x3x1x1 do not fit its input of 1x5x8x8"),
                    HasSubstr("--shape image=1x3x8x8")));
  EXPECT_THAT(refusal(classifier("n"), {{"image", {1, 3, 16, 16}}}), HasSubstr("node 'logits' (Gemm)"));
  EXPECT_THAT(refusal(classifier("n"), {{"image", {INT64_MAX, 3, 8, 8}}}),
              HasSubstr("input 'image' cannot be"));
}

TEST_F(BadOnnx, ASmallFileCannotAskForMuchMemory) {
  const auto filling = [](const std::string& sizes) {
    return onnx_model("(float[1] x) => (float y) <int64[2] sizes = {" + sizes +
                      "}> { w = ConstantOfShape(sizes) y = Add(x, w) }");
  };
  EXPECT_THAT(refusal(filling("40000, 40000")),
              HasSubstr("node 'w' (ConstantOfShape): its constant of 40000x40000"));
  EXPECT_THAT(refusal(filling("4294967296, 4294967296")), HasSubstr("out of range"));
  EXPECT_THAT(refusal(filling("-3, 2")), HasSubstr("out of range"));
}

TEST_F(BadOnnx, ExternalWeightsAreReadAndFingerprinted) {
  const std::string model = onnx_model_with_weights_in("parts/w.bin", "4");
  fs::create_directory(folder.path() / "parts");
  write_file(folder.path() / "parts/w.bin", floats({0, 1, 2, 3, 4}));
  const auto graph = read(model);
  EXPECT_THAT(numbers(graph, graph.nodes.at(0).inputs.at(1)), ElementsAre(1, 2, 3, 4));
  write_file(folder.path() / "parts/w.bin", floats({0, 1, 2, 3, 5}));
  EXPECT_NE(read(model).fingerprint, graph.fingerprint);
}

TEST_F(BadOnnx, ExternalWeightsMustBeThereAndWhole) {
  EXPECT_THAT(refusal(onnx_model_with_weights_in("w.bin")),
              HasSubstr("tensor 'w': its weights are in 'w.bin', which is missing"));
  write_file(folder.path() / "w.bin", floats({1, 2, 3, 4}));
  for (const char* offset : {"4", "-4", "9223372036854775807"}) {
    EXPECT_THAT(refusal(onnx_model_with_weights_in("w.bin", offset)), HasSubstr("which has only 16"));
  }
}

TEST_F(BadOnnx, ExternalWeightsComeOnlyFromTheModelsFolder) {
  const TemporaryFolder other;
  const fs::path weights = other.path() / "w.bin";
  write_file(weights, floats({1, 2, 3, 4}));
  fs::create_symlink(weights, folder.path() / "link.bin");
  fs::create_directory_symlink(other.path(), folder.path() / "linked");
  for (const fs::path& location :
       {weights, fs::relative(weights, folder.path()), fs::path("link.bin"), fs::path("linked/w.bin")}) {
    EXPECT_THAT(refusal(onnx_model_with_weights_in(location)), HasSubstr("outside the model's folder"))
        << location;
  }
}

TEST_F(BadOnnx, LinkedWeightsMayLieBesideTheFileThatTheModelLinksTo) {
  // As Hugging Face's cache has them.
  const fs::path blobs = folder.path() / "blobs";
  const fs::path snapshot = folder.path() / "snapshots/1f2e";
  fs::create_directories(blobs);
  fs::create_directories(snapshot);
  write_file(blobs / "aa", onnx_model_with_weights_in("model.onnx_data"));
  write_file(blobs / "bb", floats({1, 2, 3, 4}));
  fs::create_symlink("../../blobs/aa", snapshot / "model.onnx");
  fs::create_symlink("../../blobs/bb", snapshot / "model.onnx_data");
  const auto open = [&] { return read_network(snapshot / "model.onnx", {}, 1); };
  const auto graph = open();
  EXPECT_THAT(numbers(graph, graph.nodes.at(0).inputs.at(1)), ElementsAre(1, 2, 3, 4));

  fs::rename(blobs / "bb", folder.path() / "token");
  fs::create_symlink("../token", blobs / "bb");
  EXPECT_THAT(open, testing::ThrowsMessage<InputError>(HasSubstr("outside the model's folder")));
}

} // namespace
} // namespace ridgeline::importers
