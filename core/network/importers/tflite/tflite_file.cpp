#include "core/network/importers/tflite/tflite_file.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <algorithm>
#include <cmath>

namespace ridgeline::importers::models {
namespace {

// The numbers of the fields in TFLite's schema. A union takes two: its kind, and then its table.
namespace model_field {
constexpr int operator_codes = 1, subgraphs = 2, buffers = 4;
}
namespace code_field {
constexpr int small_code = 0, custom_name = 1, code = 3;
}
namespace subgraph_field {
constexpr int tensors = 0, inputs = 1, outputs = 2, operators = 3;
}
namespace tensor_field {
constexpr int shape = 0, type = 1, buffer = 2, name = 3, quantisation = 4, is_variable = 5, sparsity = 6,
              signature = 7, external_buffer = 10;
}
namespace quantisation_field {
constexpr int scales = 2, zeros = 3, details_kind = 4, axis = 6;
}
namespace operator_field {
constexpr int code = 0, inputs = 1, outputs = 2, options = 4;
}
namespace buffer_field {
constexpr int data = 0, offset = 1, size = 2;
}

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

std::string name_of(const FlatTable& table) {
  static const std::vector<std::string> names = split(operator_names, ' ');
  // Old files have only the small code, and new ones stop it at 127.
  const std::int32_t code = std::max<std::int32_t>(table.number<std::int8_t>(code_field::small_code),
                                                   table.number<std::int32_t>(code_field::code));
  if (code < 0 || code >= std::ssize(names)) {
    return fmt::format("BUILTIN_{}", code);
  }
  return names[code] == "CUSTOM" ? fmt::format("CUSTOM {}", table.bytes(code_field::custom_name))
                                 : names[code];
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

void read_quantisation(const FlatTable& table, TfliteTensor& tensor) {
  graph::Value& value = tensor.value;
  const std::vector<float> scales = table.numbers<float>(quantisation_field::scales);
  const Integers zeros = table.numbers<std::int64_t>(quantisation_field::zeros);
  if (table.number<std::uint8_t>(quantisation_field::details_kind) != 0) {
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
    const int axis = value.shape.size() == 1 ? 0 : table.number<std::int32_t>(quantisation_field::axis);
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

std::shared_ptr<const std::string> data_of(const FlatTable& buffer) {
  const auto offset = buffer.number<std::uint64_t>(buffer_field::offset);
  const std::string_view data =
      offset > 1 ? buffer.file_bytes(offset, buffer.number<std::uint64_t>(buffer_field::size))
                 : buffer.bytes(buffer_field::data);
  return data.empty() ? nullptr : std::make_shared<const std::string>(data);
}

TfliteTensor tensor_of(const FlatTable& table, const Buffers& buffers) {
  TfliteTensor tensor{{std::string(table.bytes(tensor_field::name)),
                       table.numbers<std::int32_t, std::int64_t>(tensor_field::shape)}};
  graph::Value& value = tensor.value;
  if (!is_sane(value.shape)) {
    fail(value, fmt::format("has a shape, {}, that is out of range", described(value.shape)));
  }
  // An open batch has a size that the model runs with. Any other open size is only a placeholder.
  const std::vector<std::int32_t> signature = table.numbers<std::int32_t>(tensor_field::signature);
  for (std::size_t axis = 0; axis < value.shape.size(); ++axis) {
    const bool is_open = axis > 0 && axis < signature.size() && signature[axis] < 0;
    tensor.dimensions.push_back({is_open ? -1 : value.shape[axis]});
  }
  const std::optional<Type> type = element_of(table.number<std::int8_t>(tensor_field::type));
  tensor.oddity = !type                                                             ? "of a rare type"
                  : table.table(tensor_field::sparsity)                             ? "sparse"
                  : table.number<std::uint8_t>(tensor_field::is_variable) != 0      ? "a variable"
                  : table.number<std::uint32_t>(tensor_field::external_buffer) != 0 ? "in another file"
                                                                                    : "";
  if (!tensor.oddity.empty()) {
    return tensor;
  }
  value.type = *type;
  const auto buffer = table.number<std::uint32_t>(tensor_field::buffer);
  if (buffer >= buffers.size() && buffer != 0) {
    fail(value, "has its weights in a buffer that is missing");
  }
  value.data = buffer == 0 ? nullptr : buffers[buffer];
  if (value.data && std::ssize(*value.data) != value.bytes()) {
    fail(value, fmt::format("has {} bytes of weights, but {} in {} takes {}", value.data->size(),
                            described(value.shape), to_string(value.type), value.bytes()));
  }
  read_quantisation(table.table(tensor_field::quantisation), tensor);
  return tensor;
}

} // namespace

TfliteFile parse_tflite(std::string bytes) {
  const FlatTable model = FlatTable::root_of(std::move(bytes));
  const std::vector<FlatTable> subgraphs = model.tables(model_field::subgraphs);
  if (subgraphs.empty()) {
    throw InputError("this TFLite model has no graph; convert it again");
  }
  const FlatTable& subgraph = subgraphs.front();
  Buffers buffers;
  std::ranges::transform(model.tables(model_field::buffers), std::back_inserter(buffers), data_of);

  TfliteFile file;
  for (const FlatTable& table : subgraph.tables(subgraph_field::tensors)) {
    std::string& name = file.tensors.emplace_back(tensor_of(table, buffers)).value.name;
    name = name.empty() ? fmt::format("tensor_{}", file.tensors.size() - 1) : name;
  }
  const auto positions = [&](const FlatTable& table, int field, int least) {
    const std::vector<int> list = table.numbers<std::int32_t>(field);
    for (const int position : list) {
      if (position < least || position >= std::ssize(file.tensors)) {
        throw InputError(
            fmt::format("tensor number {} is used but missing; convert the model again", position));
      }
    }
    return list;
  };
  file.inputs = positions(subgraph, subgraph_field::inputs, 0);
  file.outputs = positions(subgraph, subgraph_field::outputs, 0);
  std::vector<std::string> names;
  std::ranges::transform(model.tables(model_field::operator_codes), std::back_inserter(names), name_of);
  for (const FlatTable& table : subgraph.tables(subgraph_field::operators)) {
    const auto code = table.number<std::uint32_t>(operator_field::code);
    if (code >= names.size()) {
      throw InputError(fmt::format("operator code {} is used but missing; convert the model again", code));
    }
    file.operators.push_back({names[code], positions(table, operator_field::inputs, -1),
                              positions(table, operator_field::outputs, 0),
                              table.table(operator_field::options)});
  }
  return file;
}

} // namespace ridgeline::importers::models
