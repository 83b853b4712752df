#include "core/network/run/weights.h"

#include "core/base/error.h"
#include "core/base/integer.h"

#include <fstream>

namespace ridgeline::network {

std::int64_t Weights::offset_of(const std::shared_ptr<const std::string>& constant) {
  if (const auto known = by_owner_.find(constant); known != by_owner_.end()) {
    return known->second;
  }
  const auto [entry, is_new] = by_content_.try_emplace(*constant, round_up(bytes_, gpu_alignment));
  if (is_new) {
    std::ofstream file(path(), std::ios::binary | std::ios::app);
    if (!(file << std::string(entry->second - bytes_, '\0') << *constant << std::flush)) {
      by_content_.erase(entry);
      throw WorkError("there is not enough memory for the network's weights");
    }
    bytes_ = entry->second + std::ssize(*constant);
  }
  return by_owner_[constant] = entry->second;
}

} // namespace ridgeline::network
