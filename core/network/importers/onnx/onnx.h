// Walks an ONNX file's nodes in order, and restates each in the graph's operations.
#pragma once

#include "core/network/graph/transcript.h"
#include "core/network/importers/model_bytes.h"

namespace ridgeline::importers::models {

[[nodiscard]] graph::Graph read_onnx(ModelBytes& bytes, const graph::Shapes& shapes, std::int64_t batch,
                                     graph::Transcript* transcript);

} // namespace ridgeline::importers::models
