#include "core/network/importers/onnx/onnx_file.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <onnx/onnx_pb.h>

namespace ridgeline::importers::models {
namespace {

constexpr std::int64_t first_opset = 7; // Before it, operators broadcast by other rules.

bool is_own_domain(const std::string& domain) {
  return domain.empty() || domain == "ai.onnx";
}

// The low `size` bytes of each number.
template <typename Field>
std::string packed(const Field& numbers, int size) {
  std::string data;
  data.reserve(static_cast<std::size_t>(numbers.size()) * size);
  for (const auto& number : numbers) {
    data.append(reinterpret_cast<const char*>(&number), size);
  }
  return data;
}

std::string inner_data(onnx::TensorProto& tensor, Type type) {
  if (tensor.has_raw_data()) {
    return std::move(*tensor.mutable_raw_data());
  }
  switch (type) {
  case Type::f32:
    return packed(tensor.float_data(), size_of(type));
  case Type::f64:
    return packed(tensor.double_data(), size_of(type));
  case Type::i64:
    return packed(tensor.int64_data(), size_of(type));
  case Type::u32:
  case Type::u64:
    return packed(tensor.uint64_data(), size_of(type));
  default:
    return packed(tensor.int32_data(), size_of(type));
  }
}

std::string external_data(const onnx::TensorProto& tensor, std::int64_t length, ModelBytes& bytes) {
  std::map<std::string, std::string> entries{{"offset", "0"}, {"length", std::to_string(length)}};
  for (const auto& entry : tensor.external_data()) {
    entries[entry.key()] = entry.value();
  }
  const std::optional<std::int64_t> offset = parse_integer(entries["offset"]);
  if (!offset || parse_integer(entries["length"]) != length) {
    throw InputError(
        fmt::format("it takes {} bytes, but its external weights have length '{}' and offset '{}'", length,
                    entries["length"], entries["offset"]));
  }
  return bytes.read_beside(entries["location"], *offset, length);
}

graph::Value value_of(onnx::TensorProto& tensor, const std::string& name, ModelBytes& bytes) try {
  graph::Value value{name, {tensor.dims().begin(), tensor.dims().end()}};
  if (!is_sane(value.shape)) {
    throw InputError(fmt::format("its shape, {}, is out of range", described(value.shape)));
  }
  if (const std::optional<Type> type = onnx_element(tensor.data_type())) {
    value.type = *type;
    std::string data = tensor.data_location() == onnx::TensorProto::EXTERNAL
                           ? external_data(tensor, value.bytes(), bytes)
                           : inner_data(tensor, *type);
    if (std::ssize(data) != value.bytes()) {
      throw InputError(
          fmt::format("it has {} bytes of weights, but {} in {} takes {}; export the model again",
                      data.size(), described(value.shape), to_string(*type), value.bytes()));
    }
    value.data = std::make_shared<const std::string>(std::move(data));
  }
  return value;
} catch (const InputError& error) {
  throw InputError(fmt::format("tensor '{}': {}", name, error.what()));
}

// The parser limits how deep subgraphs nest.
void add_captures(const onnx::NodeProto& node, std::vector<std::string>& names) {
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    for (const onnx::NodeProto& inner : attribute.g().node()) {
      names.insert(names.end(), inner.input().begin(), inner.input().end());
      add_captures(inner, names);
    }
  }
}

OnnxNode node_of(onnx::NodeProto& proto, ModelBytes& bytes) {
  OnnxNode node{.name = proto.name().empty() && proto.output_size() > 0 ? proto.output(0) : proto.name(),
                .op =
                    is_own_domain(proto.domain()) ? proto.op_type() : proto.domain() + "." + proto.op_type(),
                .inputs = {proto.input().begin(), proto.input().end()},
                .outputs = {proto.output().begin(), proto.output().end()}};
  add_captures(proto, node.captures);
  for (onnx::AttributeProto& given : *proto.mutable_attribute()) {
    OnnxAttribute attribute{{given.ints().begin(), given.ints().end()},
                            {given.floats().begin(), given.floats().end()},
                            given.s()};
    // Some writers leave out a number that is zero.
    if (given.has_i() || given.type() == onnx::AttributeProto::INT) {
      attribute.integers = {given.i()};
    }
    if (given.has_f() || given.type() == onnx::AttributeProto::FLOAT) {
      attribute.reals = {given.f()};
    }
    if (given.has_t()) {
      attribute.tensor = value_of(*given.mutable_t(), node.name, bytes);
    }
    node.attributes[given.name()] = std::move(attribute);
  }
  return node;
}

Declaration declare(const onnx::ValueInfoProto& info, OnnxFile& file) {
  Declaration declared{info.name()};
  const auto& tensor = info.type().tensor_type();
  if (tensor.has_shape()) {
    declared.dimensions.emplace();
    for (const auto& dimension : tensor.shape().dim()) {
      declared.dimensions->push_back(
          {dimension.dim_value() > 0 ? dimension.dim_value() : -1, dimension.dim_param()});
    }
    file.shapes[info.name()] = declared;
  }
  if (const std::optional<Type> type = onnx_element(tensor.elem_type())) {
    file.types[info.name()] = *type;
  }
  return declared;
}

} // namespace

std::optional<Type> onnx_element(std::int64_t data_type) {
  using Tensor = onnx::TensorProto;
  static const std::map<std::int64_t, Type> elements{
      {Tensor::FLOAT, Type::f32},    {Tensor::UINT8, Type::u8},     {Tensor::INT8, Type::i8},
      {Tensor::UINT16, Type::u16},   {Tensor::INT16, Type::i16},    {Tensor::INT32, Type::i32},
      {Tensor::INT64, Type::i64},    {Tensor::BOOL, Type::boolean}, {Tensor::FLOAT16, Type::f16},
      {Tensor::DOUBLE, Type::f64},   {Tensor::UINT32, Type::u32},   {Tensor::UINT64, Type::u64},
      {Tensor::BFLOAT16, Type::bf16}};
  const auto found = elements.find(data_type);
  return found == elements.end() ? std::nullopt : std::optional(found->second);
}

OnnxFile parse_onnx(ModelBytes& bytes) {
  onnx::ModelProto model;
  // The opsets follow the graph, so a file that is cut between the two still parses.
  if (!model.ParseFromString(bytes.read_model()) || !model.has_graph() || model.opset_import().empty()) {
    throw InputError("this ONNX model is cut short or damaged; copy or export it again");
  }
  OnnxFile file{.opset = first_opset};
  for (const auto& opset : model.opset_import()) {
    file.opset = is_own_domain(opset.domain()) ? opset.version() : file.opset;
  }
  if (file.opset < first_opset) {
    throw InputError(
        fmt::format("opset {} is too old; convert the model to opset {} or later", file.opset, first_opset));
  }
  onnx::GraphProto& graph = *model.mutable_graph();
  for (onnx::TensorProto& tensor : *graph.mutable_initializer()) {
    file.weights[tensor.name()] = value_of(tensor, tensor.name(), bytes);
  }
  for (const auto& sparse : graph.sparse_initializer()) {
    file.weights[sparse.values().name()] = {};
  }
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    file.nodes.push_back(node_of(node, bytes));
  }
  for (const auto& info : graph.value_info()) {
    declare(info, file);
  }
  for (const auto& info : graph.output()) {
    file.outputs.push_back(declare(info, file).name);
  }
  for (const auto& info : graph.input()) {
    // Old files list their weights among the inputs.
    if (!file.weights.contains(info.name())) {
      file.inputs.push_back(declare(info, file));
    }
  }
  return file;
}

} // namespace ridgeline::importers::models
