#include "core/network/importers/tflite/tflite_file.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <algorithm>
#include <cmath>

namespace ridgeline::importers::models {
namespace {

// The names of the built-in operators, by their codes.
constexpr std::string_view operator_names =
    "ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE EMBEDDING_LOOKUP "
    "FLOOR FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION "
    "LOGISTIC "
    "LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU RELU_N1_TO_1 RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX "
    "SPACE_TO_DEPTH SVDF TANH CONCAT_EMBEDDINGS SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD "
    "UNIDIRECTIONAL_SEQUENCE_RNN GATHER BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB DIV SQUEEZE "
    "UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE BIDIRECTIONAL_SEQUENCE_RNN EXP TOPK_V2 SPLIT LOG_SOFTMAX "
    "DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM ARG_MAX MINIMUM LESS NEG PADV2 GREATER "
    "GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV SPARSE_TO_DENSE TILE EXPAND_DIMS EQUAL "
    "NOT_EQUAL LOG SUM SQRT RSQRT SHAPE POW ARG_MIN FAKE_QUANT REDUCE_PROD REDUCE_MAX PACK LOGICAL_OR "
    "ONE_HOT "
    "LOGICAL_AND LOGICAL_NOT UNPACK REDUCE_MIN FLOOR_DIV REDUCE_ANY SQUARE ZEROS_LIKE FILL FLOOR_MOD RANGE "
    "RESIZE_NEAREST_NEIGHBOR LEAKY_RELU SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL REVERSE_V2 "
    "ADD_N GATHER_ND COS WHERE RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE MATRIX_SET_DIAG ROUND "
    "HARD_SWISH IF WHILE NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND SELECT_V2 DENSIFY "
    "SEGMENT_SUM BATCH_MATMUL PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D "
    "IMAG REAL COMPLEX_ABS HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL "
    "CONV_3D_TRANSPOSE VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE BROADCAST_ARGS RANDOM_STANDARD_NORMAL "
    "BUCKETIZE RANDOM_UNIFORM MULTINOMIAL GELU DYNAMIC_UPDATE_SLICE RELU_0_TO_1";

std::string name_of(TfliteTables& tables, const tflite::OperatorCode& table) {
  static const std::vector<std::string> names = split(operator_names, ' ');
  // Old files have only the small code, and new ones stop it at 127.
  const std::int32_t code = std::max<std::int32_t>(table.small_code(), table.code());
  if (code < 0 || code >= std::ssize(names)) {
    return fmt::format("BUILTIN_{}", code);
  }
  return names[code] == "CUSTOM" ? fmt::format("CUSTOM {}", tables.bytes(table.custom_name())) : names[code];
}

std::optional<Type> element_of(int type) {
  static const std::map<int, Type> elements{
      {0, Type::f32},  {1, Type::f16},  {2, Type::i32},  {3, Type::u8},   {4, Type::i64},
      {6, Type::u8},   {7, Type::i16},  {9, Type::i8},   {10, Type::f64}, {12, Type::u64},
      {15, Type::u32}, {16, Type::u16}, {18, Type::bf16}};
  return elements.contains(type) ? std::optional(elements.at(type)) : std::nullopt;
}

[[noreturn]] void fail(const graph::Value& value, const std::string& problem) {
  throw InputError(fmt::format("tensor '{}' {}; convert the model again", value.name, problem));
}

void read_quantisation(TfliteTables& tables, const tflite::Quantisation& table, TfliteTensor& tensor) {
  graph::Value& value = tensor.value;
  const std::vector<float> scales = tables.numbers<float>(table.scales());
  const Integers zeros = tables.numbers<std::int64_t>(table.zeros());
  if (table.details_kind() != 0) {
    tensor.oddity = "quantised in blocks, or in a custom way";
    return;
  }
  // Converters leave a scale of 0 on integers that are not quantised.
  if (is_real(value.type) || scales.empty() || (scales == std::vector{0.0F} && size_of(value.type) > 1)) {
    return;
  }
  const std::int64_t zero = zeros.empty() ? 0 : zeros.front();
  if (!holds(value.type, zero) ||
      !std::ranges::all_of(scales, [](float scale) { return std::isfinite(scale) && scale > 0; })) {
    fail(value, "has a scale or a zero point that is out of range");
  }
  if (scales.size() > 1) {
    // Some converters give a depthwise bias the axis of its weights.
    const int axis = value.shape.size() == 1 ? 0 : table.axis();
    if (axis < 0 || axis >= std::ssize(value.shape) || value.shape[axis] != std::ssize(scales)) {
      fail(value, fmt::format("is {}, but has {} scales along axis {}", described(value.shape), scales.size(),
                              axis));
    }
    tensor.scales_axis = axis;
  }
  if (std::ranges::count(zeros, zero) != std::ssize(zeros) || (scales.size() > 1 && !value.data)) {
    tensor.oddity = "quantised differently in each channel";
  } else if (size_of(value.type) > 1 && !value.data) {
    tensor.oddity = "quantised to more than 8 bits";
  }
  value.quantisation = {scales, static_cast<int>(zero)};
}

using Buffers = std::vector<std::shared_ptr<const std::string>>;

std::shared_ptr<const std::string> data_of(TfliteTables& tables, const tflite::Buffer& buffer) {
  const std::string_view data =
      buffer.offset() > 1 ? tables.file_bytes(buffer.offset(), buffer.size()) : tables.bytes(buffer.data());
  return data.empty() ? nullptr : std::make_shared<const std::string>(data);
}

TfliteTensor tensor_of(TfliteTables& tables, const tflite::Tensor& table, const Buffers& buffers) {
  TfliteTensor tensor{{std::string(tables.bytes(table.name())), tables.numbers<std::int64_t>(table.shape())}};
  graph::Value& value = tensor.value;
  if (!is_sane(value.shape)) {
    fail(value, fmt::format("has a shape, {}, that is out of range", described(value.shape)));
  }
  // An open batch has a size that the model runs with. Any other open size is only a placeholder.
  const std::vector<std::int32_t> signature = tables.numbers<std::int32_t>(table.signature());
  for (std::size_t axis = 0; axis < value.shape.size(); ++axis) {
    const bool is_open = axis > 0 && axis < signature.size() && signature[axis] < 0;
    tensor.dimensions.push_back({is_open ? -1 : value.shape[axis]});
  }
  const std::optional<Type> type = element_of(table.type());
  tensor.oddity = !type                          ? "of a rare type"
                  : table.sparsity() != nullptr  ? "sparse"
                  : table.is_variable()          ? "a variable"
                  : table.external_buffer() != 0 ? "in another file"
                                                 : "";
  if (!tensor.oddity.empty()) {
    return tensor;
  }
  value.type = *type;
  const auto buffer = table.buffer();
  if (buffer >= buffers.size() && buffer != 0) {
    fail(value, "has its weights in a buffer that is missing");
  }
  value.data = buffer == 0 ? nullptr : buffers[buffer];
  if (value.data && std::ssize(*value.data) != value.bytes()) {
    fail(value, fmt::format("has {} bytes of weights, but {} in {} takes {}", value.data->size(),
                            described(value.shape), to_string(value.type), value.bytes()));
  }
  if (table.quantisation() != nullptr) {
    read_quantisation(tables, *table.quantisation(), tensor);
  }
  return tensor;
}

} // namespace

TfliteFile parse_tflite(std::string bytes) {
  TfliteFile file{.tables = std::make_unique<TfliteTables>(std::move(bytes))};
  TfliteTables& tables = *file.tables;
  const tflite::Model& model = tables.model();
  const std::vector<const tflite::Subgraph*> subgraphs = tables.tables(model.subgraphs());
  if (subgraphs.empty()) {
    throw InputError("this TFLite model has no graph; convert it again");
  }
  const tflite::Subgraph& subgraph = *subgraphs.front();
  Buffers buffers;
  for (const tflite::Buffer* table : tables.tables(model.buffers())) {
    buffers.push_back(data_of(tables, *table));
  }
  for (const tflite::Tensor* table : tables.tables(subgraph.tensors())) {
    std::string& name = file.tensors.emplace_back(tensor_of(tables, *table, buffers)).value.name;
    name = name.empty() ? fmt::format("tensor_{}", file.tensors.size() - 1) : name;
  }
  const auto positions = [&](const flatbuffers::Vector<std::int32_t>* vector, int minimum) {
    const std::vector<int> list = tables.numbers<int>(vector);
    for (const int position : list) {
      if (position < minimum || position >= std::ssize(file.tensors)) {
        throw InputError(
            fmt::format("tensor number {} is used but missing; convert the model again", position));
      }
    }
    return list;
  };
  file.inputs = positions(subgraph.inputs(), 0);
  file.outputs = positions(subgraph.outputs(), 0);
  std::vector<std::string> names;
  for (const tflite::OperatorCode* table : tables.tables(model.operator_codes())) {
    names.push_back(name_of(tables, *table));
  }
  for (const tflite::Operator* table : tables.tables(subgraph.operators())) {
    const std::uint32_t code = table->code();
    if (code >= names.size()) {
      throw InputError(fmt::format("operator code {} is used but missing; convert the model again", code));
    }
    file.operators.push_back(
        {names[code], positions(table->inputs(), -1), positions(table->outputs(), 0), table->options()});
  }
  return file;
}

} // namespace ridgeline::importers::models
