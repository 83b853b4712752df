#include "tests/core/network/importers/reading.h"

#include <cfloat>

namespace ridgeline::importers {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

using Onnx = ModelTest;

TEST_F(Onnx, AConvolutionBlockKeepsItsWindowsAndGetsItsShapes) {
  const auto graph = read(onnx_model(R"((float[1,4,9,8] x) => (float[1,6] y) {
    c = Conv<group = 2, strides = [2, 1], pads = [1, 0, 2, 1], dilations = [1, 2]>(x, w, b)
    r = Relu(c)
    d = Dropout(r)
    p = GlobalAveragePool(d)
    y = Flatten(p) })",
                                     {{"w", {6, 2, 3, 3}}, {"b", {6}}}));
  EXPECT_THAT(outline(graph), ElementsAre("Conv 1x6x5x5", "relu($0) 1x6x5x5", "Pool 1x6x1x1", "Reshape 1x6"));
  const auto& conv = std::get<graph::Conv>(graph.nodes[0].operation);
  EXPECT_EQ(conv.groups, 2);
  EXPECT_THAT(conv.window.pad, ElementsAre(1, 0, 2, 1));
  EXPECT_THAT(conv.window.dilation, ElementsAre(1, 2));
  EXPECT_EQ(graph.values[graph.outputs[0]].name, "y");
}

TEST_F(Onnx, CeilModeAddsPaddingThatAMeanDoesNotCount) {
  // Along the width, a fourth window would start in the padding, so there is none.
  const auto graph = read(onnx_model(R"((float[1,1,6,5] x) => (float y) {
    y = AveragePool<kernel_shape = [3, 2], strides = [2, 2], pads = [1, 1, 1, 1], ceil_mode = 1,
                    count_include_pad = 1>(x) })"));
  EXPECT_THAT(outline(graph), ElementsAre("Pool 1x1x4x3"));
  const auto& pool = std::get<graph::Pool>(graph.nodes[0].operation);
  EXPECT_THAT(pool.window.pad, ElementsAre(1, 1, 2, 1));
  EXPECT_THAT(pool.counted_pad, ElementsAre(1, 1, 1, 1));
}

TEST_F(Onnx, BatchNormIsAFactorAndAShiftForEachChannel) {
  const auto graph = read(onnx_model(R"((float[1,2,3,3] x) => (float y) <float[2] variance = {3.0, 15.0}> {
    y = BatchNormalization<epsilon = 1.0>(x, w, w, w, variance) })",
                                     {{"w", {2}}}));
  ASSERT_THAT(outline(graph), ElementsAre("$0 * $1 + $2 1x2x3x3"));
  EXPECT_THAT(graph.values[graph.nodes[0].inputs[1]].shape, ElementsAre(2, 1, 1));
  EXPECT_THAT(numbers(graph, graph.nodes[0].inputs[1]), ElementsAre(0.5, 0.5));
  EXPECT_THAT(numbers(graph, graph.nodes[0].inputs[2]), ElementsAre(0.5, 1));
}

TEST_F(Onnx, GemmFoldsItsFactorsIntoTheWeights) {
  const auto graph = read(onnx_model(R"((float[2,5] x) => (float y) {
    y = Gemm<alpha = 2.0, beta = 0.5, transA = 1, transB = 1>(x, w, c) })",
                                     {{"w", {3, 2}}, {"c", {1, 3}}}));
  ASSERT_THAT(outline(graph), ElementsAre("Transpose 5x2", "MatMul 5x3"));
  EXPECT_THAT(numbers(graph, graph.nodes[1].inputs[1]), ElementsAre(2, 4, 6, 8, 10, 12));
  EXPECT_THAT(numbers(graph, graph.nodes[1].inputs[2]), ElementsAre(0.5, 1, 1.5));
}

TEST_F(Onnx, ScalarsAreLiteralsUnlessHuge) {
  const auto graph = read(onnx_model(R"((float[3] x) => (float y)
    <float zero = {0.0}, float six = {6.0}, float tiny = {-0.00001},
     float[1,1] two = {2.0}, float huge = {1000000000000000000000000000000000.0}> {
    a = Clip(x, zero, six)
    b = Sub(tiny, a)
    c = Mul(b, huge)
    y = Div(c, two) })"));
  EXPECT_THAT(outline(graph), ElementsAre("min(max($0, 0.0), 6.0) 3", "(-1.0e-05) - $0 3", "$0 * $1 3",
                                          "$0 / 2.0 3", "Reshape 1x3"));
}

TEST_F(Onnx, ArithmeticOnShapesFoldsAway) {
  const std::string model = onnx_model(R"((float[n,6,4] x) => (float y)
    <int64 first = {0}, int64[1] axes = {0}, int64[1] rest = {-1}, int64[1] seven = {7}, int64[1] two = {2}> {
    shape = Shape(x)
    n = Gather(shape, first)
    list = Unsqueeze(n, axes)
    three = Div(seven, two)
    sizes = Concat<axis = 0>(list, three, rest)
    y = Reshape(x, sizes) })");
  const auto graph = read(model, {{"x", {graph::batch_size, 6, 4}}}, 5);
  EXPECT_THAT(outline(graph), ElementsAre("Reshape 5x3x8"));
  EXPECT_EQ(graph.values.size(), 2U);
}

TEST_F(Onnx, ConstantsAreMovedAsNumPyMovesThem) {
  const auto graph = read(onnx_model(R"((float[1] x) => (float y)
    <int64[1] start = {-1}, int64[1] end = {-100}, int64[1] axis = {0}, int64[1] step = {-2},
     int64[4] pads = {0, 1, 0, 0}, int64[2] picks = {-1, 0}, int64[2] repeats = {1, 2}> {
    t = Transpose(w)
    s = Slice(t, start, end, axis, step)
    p = Pad(s, pads)
    g = Gather<axis = 1>(p, picks)
    r = Tile(g, repeats)
    y = Add(x, r) })",
                                     {{"w", {2, 3}}}));
  ASSERT_THAT(outline(graph), ElementsAre("$0 + $1 2x4"));
  EXPECT_THAT(numbers(graph, graph.nodes[0].inputs[1]), ElementsAre(6, 0, 6, 0, 4, 0, 4, 0));
}

TEST_F(Onnx, AMaskIsASelectAndKeepsItsInfinity) {
  const auto graph = read(onnx_model(R"((int64[1,4] mask, float[1,4] x) => (float y)
    <float zero = {0.0}, float minus = {-1.0}> {
    keep = Cast<to = 9>(mask)
    lowest = Div(minus, zero)
    scores = Where(keep, x, lowest)
    soft = Softmax(scores)
    bad = IsNaN(soft)
    y = Where(bad, zero, soft) })"));
  ASSERT_THAT(outline(graph), ElementsAre("bool($0) 1x4", "f32(select($0, $1, $2)) 1x4", "Softmax 1x4",
                                          "bool($0 != $0) 1x4", "f32(select($0, 0.0, $1)) 1x4"));
  EXPECT_EQ(graph.values[graph.inputs[0]].type, Type::i64);
  EXPECT_THAT(numbers(graph, graph.nodes[1].inputs[2]), ElementsAre(-INFINITY));
}

TEST_F(Onnx, SoftmaxBeforeOpset13SpansTheLaterAxes) {
  const std::string text = "(float[2,3,4] x) => (float y) { y = Softmax<axis = 1>(x) }";
  EXPECT_THAT(outline(read(onnx_model(text, {}, 11))),
              ElementsAre("Reshape 2x12", "Softmax 2x12", "Reshape 2x3x4"));
  EXPECT_THAT(outline(read(onnx_model(text, {}, 13))), ElementsAre("Softmax 2x3x4"));
}

std::string gelu_ending_with(const std::string& steps, const std::string& root = "1.4142135") {
  return onnx_model("(float[8] x) => (float y) <float root = {" + root +
                    "}, float one = {1.0}, float half = {0.5}> {"
                    "scaled = Div(x, root) e = Erf(scaled) gate = Add(e, one) " +
                    steps + "}");
}

TEST_F(Onnx, AWrittenOutGeluIsOneMapInAnyOrder) {
  for (const char* steps : {"a = Mul(x, gate) y = Mul(a, half)", "a = Mul(half, gate) y = Mul(x, a)",
                            "a = Mul(x, half) y = Mul(a, gate)"}) {
    EXPECT_THAT(outline(read(gelu_ending_with(steps))), ElementsAre("gelu($0) 8")) << steps;
  }
}

TEST_F(Onnx, WhatOnlyResemblesGeluIsLeftAlone) {
  EXPECT_EQ(read(gelu_ending_with("a = Mul(x, gate) y = Mul(a, half)", "1.5")).nodes.size(), 5U);
  EXPECT_EQ(read(gelu_ending_with("a = Mul(x, gate) y = Mul(a, one)")).nodes.size(), 5U);
  EXPECT_EQ(read(gelu_ending_with("a = Mul(e, gate) y = Mul(a, half)")).nodes.size(), 5U);
}

std::string layer_norm_along(const std::string& axis, const std::string& ending) {
  return onnx_model(
      "(float[3,3] x) => (float y) <float two = {2.0}, float epsilon = {0.25}> {"
      "mean = ReduceMean<axes = [" +
          axis + "]>(x) d = Sub(x, mean) square = Pow(d, two) variance = ReduceMean<axes = [" + axis +
          "]>(square) sum = Add(variance, epsilon) root = Sqrt(sum) unit = Div(d, root) " + ending + "}",
      {{"w", {3}}});
}

TEST_F(Onnx, AWrittenOutLayerNormIsOneNode) {
  const auto graph = read(layer_norm_along("-1", "a = Mul(w, unit) minus = Neg(w) y = Add(a, minus)"));
  ASSERT_THAT(outline(graph), ElementsAre("LayerNorm 3x3"));
  EXPECT_EQ(std::get<graph::LayerNorm>(graph.nodes[0].operation).epsilon, 0.25);
  EXPECT_THAT(numbers(graph, graph.nodes[0].inputs[1]), ElementsAre(1, 2, 3));
  EXPECT_THAT(numbers(graph, graph.nodes[0].inputs[2]), ElementsAre(-1, -2, -3));
}

TEST_F(Onnx, ALayerNormTakesNoScaleAfterItsBiasAndNoOtherAxis) {
  EXPECT_THAT(outline(read(layer_norm_along("-1", "a = Add(unit, w) y = Mul(a, w)"))),
              ElementsAre("LayerNorm 3x3", "$0 * $1 3x3"));
  EXPECT_THAT(outline(read(layer_norm_along("0", "y = Mul(unit, w)"))),
              testing::Not(testing::Contains("LayerNorm 3x3")));
}

TEST_F(Onnx, QuantisedWeightsFoldAndActivationsConvert) {
  const auto graph = read(onnx_model(R"((float[1,2] x) => (float y)
    <float scale = {0.1}, uint8 zero = {7}, int8[2,2] stored = {1, -2, 3, 4}, float[2] scales = {0.5, 0.1}> {
    q = QuantizeLinear(x, scale, zero)
    a = DequantizeLinear(q, scale, zero)
    w = DequantizeLinear(stored, scales)
    y = MatMul(a, w) })"));
  ASSERT_THAT(outline(graph), ElementsAre("Convert 1x2", "Convert 1x2", "MatMul 1x2"));
  EXPECT_EQ(graph.values[graph.nodes[0].output].quantisation, (graph::Quantisation{{0.1F}, 7}));
  EXPECT_THAT(numbers(graph, graph.nodes[2].inputs[1]), Pointwise(DoubleNear(1e-6), {0.5, -0.2, 1.5, 0.4}));
}

TEST_F(Onnx, NodesAreSortedAndDeadOnesDropped) {
  const auto graph =
      read(onnx_model("(float[2] x) => (float y) { y = Tanh(a) unused = Tan(x) a = Sigmoid(x) }"));
  EXPECT_THAT(outline(graph), ElementsAre("sigmoid($0) 2", "tanh($0) 2"));
}

TEST_F(Onnx, EachOutputHasANodeOfItsOwn) {
  const auto graph = read(onnx_model(
      "(float[2] x) => (float a, float b, float c) { a = Relu(x) b = Identity(a) c = Identity(x) }"));
  Lines names;
  for (const graph::Node& node : graph.nodes) {
    names.push_back(graph.values[node.output].name);
  }
  EXPECT_THAT(names, ElementsAre("a", "b", "c"));
  EXPECT_EQ(graph.values[graph.inputs[0]].name, "x");
}

TEST_F(Onnx, ReadingGoesOnPastAnUnsupportedNodeWhoseShapeIsKnown) {
  const auto graph = read(onnx_model(R"((float[1,1,4,4,4] x) => (float y) <float[1,1,2,2,2] p> {
    t = Tan(x)
    p = MaxPool<kernel_shape = [3, 3, 3]>(t)
    y = Relu(p) })"));
  ASSERT_THAT(outline(graph),
              ElementsAre("Unsupported 1x1x4x4x4", "Unsupported 1x1x2x2x2", "relu($0) 1x1x2x2x2"));
  EXPECT_EQ(std::get<graph::Unsupported>(graph.nodes[0].operation).reason, "");
  EXPECT_EQ(std::get<graph::Unsupported>(graph.nodes[1].operation).reason, "with 3 spatial axes");
}

TEST_F(Onnx, AfterAnUnknownShapeOnlyUnsupportedNodesAndOtherBranchesRemain) {
  const auto graph = read(onnx_model(R"((float[4] x) => (float[n] y) {
    side = Relu(x)
    found = NonZero(x)
    sum = Add(found, side)
    y = Det(sum) })"));
  EXPECT_THAT(outline(graph), ElementsAre("relu($0) 4", "Unsupported ?", "Unsupported ?"));
  EXPECT_THAT(graph.outputs, testing::IsEmpty());
}

TEST_F(Onnx, InputsShareTheSizesThatTheFileNames) {
  const auto graph =
      read(onnx_model("(float[n,t] a, float[n,t] b) => (float y) { y = Add(a, b) }"), {{"b", {2, 7}}});
  EXPECT_THAT(graph.values[graph.inputs[0]].shape, ElementsAre(2, 7));
}

TEST_F(Onnx, AFixedBatchOfOneStretches) {
  const std::string model = onnx_model(R"((float[1,6,1,1] x) => (float[1,6] y) <int64[2] sizes = {1, -1}> {
    y = Reshape(x, sizes) })");
  EXPECT_THAT(outline(read(model, {{"x", {graph::batch_size, 6, 1, 1}}}, 4)), ElementsAre("Reshape 4x6"));
}

} // namespace
} // namespace ridgeline::importers
