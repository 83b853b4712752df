#include "tests/core/network/importers/reading.h"

#include <flatbuffers/flatbuffers.h>

namespace ridgeline::importers {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// The schema's numbers.
enum Element : std::int8_t { f32 = 0, f16 = 1, i32 = 2, u8 = 3, i8 = 9 };
enum Code : std::uint8_t {
  add = 0,
  concatenation = 2,
  conv_2d = 3,
  depthwise = 4,
  dequantize = 6,
  reshape = 22,
  resize_bilinear = 23,
  pad = 34,
  mean = 40,
};
constexpr int same = 0, valid = 1, relu6 = 3;

struct Tensor {
  std::vector<int> shape;
  Element type = f32;
  std::vector<double> data;
  std::vector<float> scales;
  std::int64_t zero = 0;
  int scales_axis = 0;
};

struct Operator {
  Code code = add;
  std::vector<int> inputs;
  int output = 0;
  std::vector<int> options; // The first fields. A byte reads as the low end of its number.
};

class Writer {
public:
  // The first tensor is the input, the last is the output, and each is named for its position.
  std::string model(const std::vector<Tensor>& tensors, const std::vector<Operator>& operators) {
    Tables buffers{table({})};
    Tables declared;
    for (const Tensor& tensor : tensors) {
      const Type element = tensor.type == f32   ? Type::f32
                           : tensor.type == f16 ? Type::f16
                           : tensor.type == i32 ? Type::i32
                                                : Type::i8;
      std::string data;
      for (const double number : tensor.data) {
        data += bytes_of(element, number);
      }
      buffers.push_back(table({{0, text(data)}}));
      const Link quantisation =
          table({{2, list(tensor.scales)}, {3, list(std::vector{tensor.zero})}}, {{6, tensor.scales_axis}});
      declared.push_back(table(
          {{0, list(tensor.shape)}, {3, text("t" + std::to_string(declared.size()))}, {4, quantisation}},
          {{1, tensor.type}, {2, static_cast<int>(buffers.size()) - 1}}));
    }
    Tables codes;
    Tables calls;
    for (const Operator& called : operators) {
      std::map<int, int> options;
      for (const int option : called.options) {
        options.emplace(options.size(), option);
      }
      calls.push_back(
          table({{1, list(called.inputs)}, {2, list(std::vector{called.output})}, {4, table({}, options)}},
                {{0, static_cast<int>(codes.size())}}));
      codes.push_back(table({}, {{3, called.code}}));
    }
    const std::vector outputs{static_cast<int>(tensors.size()) - 1};
    const Link graph =
        table({{0, list(declared)}, {1, list(std::vector{0})}, {2, list(outputs)}, {3, list(calls)}});
    builder_.Finish(table({{1, list(codes)}, {2, list(Tables{graph})}, {4, list(buffers)}}, {{0, 3}}),
                    "TFL3");
    return {reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize()};
  }

private:
  using Link = flatbuffers::Offset<void>;
  using Tables = std::vector<Link>;

  Link text(const std::string& bytes) { return builder_.CreateString(bytes).Union(); }

  template <typename T>
  Link list(const std::vector<T>& items) {
    return builder_.CreateVector(items).Union();
  }

  Link table(const std::map<int, Link>& links, const std::map<int, int>& numbers = {}) {
    const auto start = builder_.StartTable();
    for (const auto& [field, link] : links) {
      builder_.AddOffset(flatbuffers::FieldIndexToOffset(field), link);
    }
    for (const auto& [field, number] : numbers) {
      builder_.AddElement(flatbuffers::FieldIndexToOffset(field), number, INT32_MIN);
    }
    return {builder_.EndTable(start)};
  }

  flatbuffers::FlatBufferBuilder builder_;
};

std::string tflite_model(const std::vector<Tensor>& tensors, const std::vector<Operator>& operators) {
  return Writer().model(tensors, operators);
}

using Tflite = ModelTest;

std::string float_block() {
  return tflite_model({{{1, 5, 6, 2}},
                       {{4, 2}, i32, {0, 0, 1, 0, 0, 2, 0, 0}},
                       {{1, 6, 8, 2}},
                       {{2, 1, 2, 2}, f32, {1, 2, 3, 4, 5, 6, 7, 8}},
                       {{1, 6, 4, 2}},
                       {{2}, f32, {10, 20}},
                       {{1, 6, 4, 2}},
                       {{1, 6, 4, 4}}},
                      {{pad, {0, 1}, 2},
                       {conv_2d, {2, 3, -1}, 4, {valid, 2, 1, relu6}},
                       {add, {4, 5}, 6},
                       {concatenation, {4, 6}, 7, {-1}}});
}

TEST_F(Tflite, ImagesHaveChannelsFirstFromTheInputToTheOutput) {
  const auto graph = read(float_block());
  ASSERT_THAT(outline(graph), ElementsAre("Transpose 1x2x5x6", "Slice 1x2x6x8", "Conv 1x2x6x4",
                                          "min(max($0, 0.0), 6.0) 1x2x6x4", "$0 + $1 1x2x6x4",
                                          "Concat 1x4x6x4", "Transpose 1x6x4x4"));
  EXPECT_THAT(std::get<graph::Slice>(graph.nodes[1].operation).starts, ElementsAre(0, 0, -1, 0));
  EXPECT_THAT(numbers(graph, graph.nodes[2].inputs[1]), ElementsAre(1, 3, 2, 4, 5, 7, 6, 8));
  EXPECT_THAT(graph.values[graph.nodes[4].inputs[1]].shape, ElementsAre(1, 2, 1, 1));
}

std::string depthwise_int8(float output_scale) {
  return tflite_model({{{1, 4, 4, 2}, i8, {}, {0.5}, -3},
                       {{1, 1, 3, 2}, i8, {1, 2, 3, 4, 5, -6}, {0.25, 0.125}, 0, 3},
                       {{2}, i32, {100, -100}, {0.125, 0.0625}},
                       {{1, 2, 2, 2}, i8, {}, {output_scale}, -128}},
                      {{depthwise, {0, 1, 2}, 3, {same, 2, 2, 1, relu6}}});
}

TEST_F(Tflite, WeightsKeepAScaleForEachChannel) {
  const auto graph = read(depthwise_int8(6.0F / 255));
  ASSERT_THAT(outline(graph), ElementsAre("Transpose 1x2x4x4", "Conv 1x2x2x2", "Transpose 1x2x2x2"));
  const graph::Node& node = graph.nodes[1];
  EXPECT_EQ(std::get<graph::Conv>(node.operation).groups, 2);
  EXPECT_THAT(std::get<graph::Conv>(node.operation).window.pad, ElementsAre(0, 0, 0, 1));
  EXPECT_THAT(numbers(graph, node.inputs[1]), ElementsAre(1, 3, 5, 2, 4, -6));
  EXPECT_EQ(graph.values[node.inputs[0]].quantisation, (graph::Quantisation{{0.5}, -3}));
  EXPECT_EQ(graph.values[node.inputs[1]].quantisation, (graph::Quantisation{{0.25, 0.125}, 0}));
  EXPECT_EQ(graph.values[node.inputs[2]].type, Type::i32);
}

TEST_F(Tflite, AnActivationStaysWhereTheOutputsRangeIsWider) {
  EXPECT_THAT(outline(read(depthwise_int8(0.1F))), testing::Contains("min(max($0, 0.0), 6.0) 1x2x2x2"));
}

TEST_F(Tflite, HalfWeightsAreWidenedOnce) {
  const auto graph = read(tflite_model({{{1, 2}}, {{2}, f16, {0.5, -3}}, {{2}}, {{1, 2}}},
                                       {{dequantize, {1}, 2}, {add, {0, 2}, 3}}));
  ASSERT_THAT(outline(graph), ElementsAre("$0 + $1 1x2"));
  EXPECT_THAT(numbers(graph, graph.nodes[0].inputs[1]), ElementsAre(0.5, -3));
}

TEST_F(Tflite, AMeanToAnotherScaleRoundsOnce) {
  const auto graph = read(tflite_model(
      {{{1, 3, 3, 2}, u8, {}, {0.5}}, {{2}, i32, {1, 2}}, {{1, 2}, u8, {}, {0.1F}}}, {{mean, {0, 1}, 2}}));
  EXPECT_THAT(outline(graph), ElementsAre("Transpose 1x2x3x3", "Convert 1x2x3x3", "Pool 1x2x1x1",
                                          "Reshape 1x2", "Convert 1x2"));
}

TEST_F(Tflite, TheBatchStretchesPastAnUnsupportedOperator) {
  const auto graph = read(tflite_model({{{1, 2, 2, 3}}, {{1, 4, 4, 3}}, {{2}, i32, {1, 48}}, {{1, 48}}},
                                       {{resize_bilinear, {0}, 1}, {reshape, {1, 2}, 3}}),
                          {{"t0", {graph::batch_size, 2, 2, 3}}}, 5);
  ASSERT_THAT(outline(graph), ElementsAre("Transpose 5x3x2x2", "Unsupported 5x4x4x3", "Reshape 5x48"));
  EXPECT_EQ(graph.nodes[1].op, "RESIZE_BILINEAR");
}

TEST_F(Tflite, FaultsNameTheirTensor) {
  EXPECT_THAT(refusal(tflite_model({{{2}}, {{2}}, {{2}}}, {{add, {0, 1}, 2}})),
              HasSubstr("node 't2' reads 't1"));
  EXPECT_THAT(refusal(tflite_model({{{2}}, {{2}}, {{2}}}, {{add, {0, 2}, 1}, {add, {0, 1}, 2}})),
              HasSubstr("cycle: 't1' → 't2' → 't1'"));
  EXPECT_THAT(refusal(tflite_model({{{2}}, {{2}, f32, {1}}, {{2}}}, {{add, {0, 1}, 2}})),
              HasSubstr("tensor 't1' has 4 bytes of weights"));
  EXPECT_THAT(refusal(tflite_model({{{2}}, {{2}}}, {{add, {0, 7}, 1}})), HasSubstr("tensor number 7"));
  EXPECT_THAT(refusal(depthwise_int8(0)), HasSubstr("tensor 't3' has a scale"));
  EXPECT_THAT(refusal(float_block(), {{"t0", {1, 5, 6, 3}}}),
              AllOf(HasSubstr("node 't4' (CONV_2D)"), HasSubstr("--shape t0=1x5x6x2")));
  EXPECT_THAT(refusal(float_block().substr(0, 200)), HasSubstr("cut short"));
}

TEST_F(Tflite, DamageNeverCrashes) {
  expect_damage_is_survived(float_block());
  expect_damage_is_survived(depthwise_int8(0.1F));
}

} // namespace
} // namespace ridgeline::importers
