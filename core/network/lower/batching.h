// What a dynamic batch reaches. It is found by comparing the model's graphs at two batch sizes, so it holds
// however the file ties its sizes together.
#pragma once

#include "core/network/lower/model.h"

namespace ridgeline::network {

// For each input, whether it starts with the batch. Throws InputError unless a batch can run in pieces: the
// samples must be independent, and lie along the first axis of every output and of each input that has them.
// `graphs` are those of the model's batches.
[[nodiscard]] std::vector<bool> batched_inputs(const Model& model, const std::vector<graph::Graph>& graphs);

// For a graph of a model with no dynamic batch. If the user has stretched a batch that the file fixes at 1,
// it throws InputError unless that gives each sample the answer that it would get alone.
void check_stretching(const Model& model, const graph::Graph& graph);

} // namespace ridgeline::network
