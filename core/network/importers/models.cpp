#include "core/network/importers/models.h"

#include "core/base/error.h"
#include "core/base/files/byte_stream.h"
#include "core/network/importers/onnx/onnx.h"
#include "core/network/importers/onnx/onnx_file.h"
#include "core/network/importers/tflite/tflite.h"
#include "core/network/importers/tflite/tflite_file.h"

#include <algorithm>
#include <array>

namespace ridgeline::importers {
namespace {

using Constants = std::vector<std::shared_ptr<const std::string>>;

Constants onnx_weights(models::ModelBytes& bytes) {
  const models::OnnxFile file = parse_onnx(bytes);
  Constants constants;
  for (const auto& [name, value] : file.weights) {
    constants.push_back(value.data);
  }
  for (const models::OnnxNode& node : file.nodes) {
    for (const auto& [name, attribute] : node.attributes) {
      constants.push_back(attribute.tensor ? attribute.tensor->data : nullptr);
    }
  }
  return constants;
}

Constants tflite_weights(models::ModelBytes& bytes) {
  const models::TfliteFile file = models::parse_tflite(bytes.read_model());
  Constants constants;
  for (const models::TfliteTensor& tensor : file.tensors) {
    constants.push_back(tensor.value.data);
  }
  return constants;
}

bool is_tflite(std::string_view head) {
  return head.size() == 8 && head.ends_with("TFL3");
}

// ONNX has no mark. Writers put field 1 first, which is a small version number, and then one of fields 2
// to 8.
bool is_onnx(std::string_view head) {
  constexpr std::string_view second_tags = "\x12\x1a\x22\x28\x32\x3a\x42";
  return head.size() >= 3 && head[0] == '\x08' && head[1] > 0 && head[1] < 64 &&
         second_tags.find(head[2]) != std::string_view::npos;
}

struct ModelFormat {
  bool (*matches)(std::string_view head); // From the file's first 8 bytes.
  decltype(&models::read_onnx) read;
  Constants (*weights)(models::ModelBytes& bytes);
};

constexpr std::array model_formats{ModelFormat{is_tflite, models::read_tflite, tflite_weights},
                                   ModelFormat{is_onnx, models::read_onnx, onnx_weights}};

const ModelFormat* format_of(const std::filesystem::path& path) {
  std::string head;
  for (ByteStream stream(path); head.size() < 8 && stream.peek() != ByteStream::end; stream.advance()) {
    head += static_cast<char>(stream.peek());
  }
  const auto found =
      std::ranges::find_if(model_formats, [&](const ModelFormat& format) { return format.matches(head); });
  return found == model_formats.end() ? nullptr : &*found;
}

template <typename Read>
auto read_model(const std::filesystem::path& path, Read read) {
  const ModelFormat* format = format_of(path);
  if (format == nullptr) {
    throw InputError(path.string() + " is neither an ONNX nor a TFLite model; export the network as one");
  }
  try {
    models::ModelBytes bytes(path);
    auto result = read(*format, bytes);
    result.fingerprint = bytes.fingerprint();
    return result;
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  }
}

} // namespace

bool is_network_file(const std::filesystem::path& path) {
  std::error_code error;
  try {
    return std::filesystem::is_regular_file(path, error) && format_of(path) != nullptr;
  } catch (const InputError&) {
    return false;
  }
}

graph::Graph read_network(const std::filesystem::path& path, const graph::Shapes& shapes, std::int64_t batch,
                          graph::Transcript* transcript) {
  return read_model(path, [&](const ModelFormat& format, models::ModelBytes& bytes) {
    return format.read(bytes, shapes, batch, transcript);
  });
}

FileWeights read_weights(const std::filesystem::path& path) {
  return read_model(path, [](const ModelFormat& format, models::ModelBytes& bytes) {
    FileWeights weights{.constants = format.weights(bytes)};
    std::erase(weights.constants, nullptr);
    return weights;
  });
}

} // namespace ridgeline::importers
