// The large figures at the top of a network.
#pragma once

#include "core/network/tune/layer_report.h"
#include "widgets/study/headline.h"

namespace ridgeline::widgets {

// Latency, the gains over the untuned network and over three layouts, GFLOPS and the clock.
inline constexpr int max_network_figures = 7;

[[nodiscard]] std::vector<Figure> network_figures(const store::Study& study,
                                                  const network::LayerReport& layer_report);

} // namespace ridgeline::widgets
