// An ONNX file as plain values, so that only one source needs protobuf's headers.
#pragma once

#include "core/network/importers/input_sizes.h"
#include "core/network/importers/model_bytes.h"

namespace ridgeline::importers::models {

// From the number of an ONNX data type.  Empty for strings and the rarer types.
[[nodiscard]] std::optional<Type> onnx_element(std::int64_t data_type);

struct OnnxAttribute {
  Integers integers; // A single number is a list of one.
  std::vector<float> reals;
  std::string text;
  std::optional<graph::Value> tensor;
};

struct OnnxNode {
  std::string name;
  std::string op;                  // After its domain, unless that is ONNX's own: "com.microsoft.Attention".
  std::vector<std::string> inputs; // An optional one that is left out has an empty name.
  std::vector<std::string> outputs;
  std::vector<std::string> captures; // The names that its subgraphs read.
  std::map<std::string, OnnxAttribute, std::less<>> attributes;
};

struct OnnxFile {
  std::int64_t opset = 0;
  std::vector<OnnxNode> nodes;
  // One whose type has no Type, or which is sparse, has no data.
  std::map<std::string, graph::Value> weights;
  std::vector<Declaration> inputs;
  std::vector<std::string> outputs;
  // What the file says of any value. It may say nothing.
  std::map<std::string, Declaration> shapes;
  std::map<std::string, Type> types;
};

[[nodiscard]] OnnxFile parse_onnx(ModelBytes& bytes);

} // namespace ridgeline::importers::models
