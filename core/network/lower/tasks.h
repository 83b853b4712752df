// A network's distinct tasks, as they are listed before it is tuned.
#pragma once

#include "core/network/lower/net.h"

namespace ridgeline::network {

struct DistinctTask {
  const Option* option = nullptr; // It points into the network.
  std::int64_t count = 0;
};

// In order of first use, with the images in the layout that the file has them in.
[[nodiscard]] std::vector<DistinctTask> distinct_tasks(const Network& network);

} // namespace ridgeline::network
