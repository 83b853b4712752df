#include "core/formats/models/models.h"

#include "core/base/byte_stream.h"
#include "core/base/error.h"
#include "core/formats/models/onnx.h"
#include "core/formats/models/tflite.h"

namespace ridgeline::formats {
namespace {

enum class Format : std::uint8_t { none, onnx, tflite };

Format format_of(const std::filesystem::path& path) {
  std::string head;
  for (ByteStream stream(path); head.size() < 8 && stream.peek() != ByteStream::end; stream.advance()) {
    head += static_cast<char>(stream.peek());
  }
  if (head.size() == 8 && head.ends_with("TFL3")) {
    return Format::tflite;
  }
  // ONNX has no mark. Writers put field 1 first, which is a small version number, and then one of fields 2
  // to 8.
  constexpr std::string_view second_tags = "\x12\x1a\x22\x28\x32\x3a\x42";
  const bool is_onnx = head.size() >= 3 && head[0] == '\x08' && head[1] > 0 && head[1] < 64 &&
                       second_tags.find(head[2]) != std::string_view::npos;
  return is_onnx ? Format::onnx : Format::none;
}

} // namespace

bool is_network_file(const std::filesystem::path& path) {
  std::error_code error;
  try {
    return std::filesystem::is_regular_file(path, error) && format_of(path) != Format::none;
  } catch (const InputError&) {
    return false;
  }
}

graph::Graph read_network(const std::filesystem::path& path, const graph::Shapes& shapes,
                          std::int64_t batch) {
  const Format format = format_of(path);
  if (format == Format::none) {
    throw InputError(path.string() + " is neither an ONNX nor a TFLite model; export the network as one");
  }
  try {
    models::ModelBytes bytes(path);
    graph::Graph graph =
        (format == Format::onnx ? models::read_onnx : models::read_tflite)(bytes, shapes, batch);
    graph.fingerprint = bytes.fingerprint();
    return graph;
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  }
}

} // namespace ridgeline::formats
