// Finds operations that an exporter wrote out step by step, so that each can be one kernel.
#pragma once

#include "core/network/graph/graph.h"

namespace ridgeline::graph {

// The last node of x × (1 + erf(x / √2)) / 2 becomes the map "gelu($0)", and that of a layer norm becomes a
// LayerNorm. The earlier steps stay, for the caller to drop if nothing else reads them.
void recognise_idioms(Graph& graph);

} // namespace ridgeline::graph
