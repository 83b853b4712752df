#include "tests/core/network/importers/reading.h"

#include "core/base/error.h"

#include <fmt/format.h>
#include <onnx/defs/parser.h>

#include <fstream>
#include <random>

namespace ridgeline::importers {
namespace {

onnx::ModelProto parsed(const std::string& graph, int opset) {
  const std::string text = fmt::format("<ir_version: 8, opset_import: [\"\" : {}]> net {}", opset, graph);
  onnx::ModelProto model;
  const auto status = onnx::OnnxParser::Parse(model, text.c_str());
  EXPECT_TRUE(status.IsOK()) << status.ErrorMessage();
  return model;
}

onnx::TensorProto& add_weights(onnx::ModelProto& model, const std::string& name, const graph::Shape& shape) {
  onnx::TensorProto& tensor = *model.mutable_graph()->add_initializer();
  tensor.set_name(name);
  tensor.set_data_type(onnx::TensorProto::FLOAT);
  tensor.mutable_dims()->Add(shape.begin(), shape.end());
  return tensor;
}

} // namespace

graph::Graph ModelTest::read(const std::string& bytes, const graph::Shapes& shapes,
                             std::int64_t batch) const {
  std::filesystem::remove(path());
  std::ofstream(path(), std::ios::binary) << bytes;
  graph::Graph graph = read_network(path(), shapes, batch);
  expect_sound(graph);
  return graph;
}

std::string ModelTest::refusal(const std::string& bytes, const graph::Shapes& shapes) const {
  try {
    (void)read(bytes, shapes);
  } catch (const InputError& error) {
    EXPECT_THAT(error.what(), testing::StartsWith(path().string()));
    return error.what();
  }
  return "it was read";
}

void ModelTest::expect_damage_is_survived(const std::string& bytes) const {
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    (void)refusal(bytes.substr(0, size));
  }
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string damaged = bytes;
    for (int change = 0; change <= round % 3; ++change) {
      damaged[random() % damaged.size()] = static_cast<char>(round % 2 == 0 ? random() % 6 : random());
    }
    refused += refusal(damaged) == "it was read" ? 0 : 1;
  }
  EXPECT_GT(refused, 300);
}

void expect_sound(const graph::Graph& graph) {
  std::vector<bool> ready(graph.values.size());
  for (std::size_t position = 0; position < ready.size(); ++position) {
    const graph::Value& value = graph.values[position];
    ready[position] = value.data != nullptr;
    EXPECT_TRUE(!value.data || std::ssize(*value.data) == value.bytes()) << value.name;
  }
  for (const int input : graph.inputs) {
    ready.at(input) = true;
  }
  for (const graph::Node& node : graph.nodes) {
    for (const int input : node.inputs) {
      EXPECT_TRUE(ready.at(input)) << node.name;
    }
    if (node.output >= 0) {
      EXPECT_FALSE(ready.at(node.output)) << node.name;
      ready[node.output] = true;
    }
  }
  EXPECT_EQ(std::count(ready.begin(), ready.end(), false), 0);
}

Lines outline(const graph::Graph& graph) {
  constexpr std::array kinds{"Conv",    "Pool",      "MatMul", "Map",     "Reduce",
                             "Softmax", "LayerNorm", "Lrn",    "Reshape", "Transpose",
                             "Concat",  "Slice",     "Gather", "Convert", "Unsupported"};
  Lines lines;
  for (const graph::Node& node : graph.nodes) {
    const auto* map = std::get_if<graph::Map>(&node.operation);
    lines.push_back(fmt::format("{} {}", map != nullptr ? map->formula : kinds.at(node.operation.index()),
                                node.output < 0 ? "?" : graph::to_string(graph.values[node.output].shape)));
  }
  return lines;
}

std::vector<double> numbers(const graph::Graph& graph, int constant) {
  const graph::Value& value = graph.values.at(constant);
  std::vector<double> list;
  for (std::size_t at = 0; value.data && at < value.data->size(); at += size_of(value.type)) {
    list.push_back(static_cast<double>(load(value.type, value.data->data() + at)));
  }
  return list;
}

std::string onnx_model(const std::string& graph, const graph::Shapes& weights, int opset) {
  onnx::ModelProto model = parsed(graph, opset);
  for (const auto& [name, shape] : weights) {
    onnx::TensorProto& tensor = add_weights(model, name, shape);
    for (std::int64_t i = 1; i <= graph::elements(shape); ++i) {
      tensor.add_float_data(static_cast<float>(i));
    }
  }
  return model.SerializeAsString();
}

std::string onnx_model_with_weights_in(const std::string& location, const std::string& offset) {
  onnx::ModelProto model = parsed("(float[4] x) => (float[4] y) { y = Add(x, w) }", 17);
  onnx::TensorProto& tensor = add_weights(model, "w", {4});
  tensor.set_data_location(onnx::TensorProto::EXTERNAL);
  for (const auto& [key, value] : {std::pair{"location", location}, {"offset", offset}}) {
    auto& entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
  return model.SerializeAsString();
}

} // namespace ridgeline::importers
