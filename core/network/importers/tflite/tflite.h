// Walks a TFLite file's operators in order, and restates each in the graph's operations.
#pragma once

#include "core/network/importers/model_bytes.h"
#include "core/network/graph/transcript.h"

namespace ridgeline::formats::models {

[[nodiscard]] graph::Graph read_tflite(ModelBytes& bytes, const graph::Shapes& shapes, std::int64_t batch,
                                       graph::Transcript* transcript);

} // namespace ridgeline::formats::models
