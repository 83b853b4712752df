// Reads a network's file, ONNX or TFLite, into a graph. docs/model-files.md lists what is supported.
#pragma once

#include "core/network/graph/transcript.h"

#include <filesystem>

namespace ridgeline::importers {

// From its first bytes. A cut or damaged model counts, so that its reader can say what is wrong.
[[nodiscard]] bool is_network_file(const std::filesystem::path& path);

// `shapes` overrides the inputs' own, and `batch` is the size that graph::batch_size stands for in it. Throws
// InputError, which names the file and the node or input. An unsupported operator is no error. It also writes
// `transcript`, if there is one.
[[nodiscard]] graph::Graph read_network(const std::filesystem::path& path, const graph::Shapes& shapes,
                                        std::int64_t batch, graph::Transcript* transcript = nullptr);

// The constants that lie in a model's files as they are, whatever its operators.
struct FileWeights {
  std::string fingerprint; // As the graph's.
  std::vector<std::shared_ptr<const std::string>> constants;
};
// Throws InputError.
[[nodiscard]] FileWeights read_weights(const std::filesystem::path& path);

} // namespace ridgeline::importers
