// Proves that a graph computes each sample of a batch from that sample alone, and in the same way as the
// others. It works back from the outputs, and asks of each value where the sample's number lies in it. An
// operation with no rule for that place fails the proof, so nothing has to list the operations that mix
// samples.
#pragma once

#include "core/network/graph/graph.h"

namespace ridgeline::graph {

// What is done to one sample, node by node. A model treats its samples alike at two batch sizes if these are
// equal.
struct SampleStep {
  std::string node; // "node 'add' (Add)"
  std::uint64_t hash = 0;

  bool operator==(const SampleStep&) const = default;
};

// The samples, of which there are two at least, lie one after another in every output, and in each input that
// is `batched`. Throws InputError, which names the node that mixes them or tells them apart.
[[nodiscard]] std::vector<SampleStep> prove_samples_apart(const Graph& graph, std::int64_t batch,
                                                          const std::vector<bool>& batched);

} // namespace ridgeline::graph
