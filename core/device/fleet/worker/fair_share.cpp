#include "core/device/fleet/worker/fair_share.h"

#include <algorithm>

namespace ridgeline::fleet {

std::size_t FairShare::choose(const std::vector<Claim>& claims) {
  std::vector<std::pair<double, double>> used;
  for (const Claim& claim : claims) {
    Account& user = users_[claim.user];
    double& study = user.studies[claim.study];
    user.used = std::max(user.used, clock_);
    study = std::max(study, user.clock);
    used.emplace_back(user.used, study);
  }
  const std::size_t minimum = std::ranges::min_element(used) - used.begin();
  clock_ = used[minimum].first;
  users_[claims[minimum].user].clock = used[minimum].second;
  return minimum;
}

void FairShare::charge(const Claim& claim, double time_s) {
  if (const auto user = users_.find(claim.user); user != users_.end()) {
    const double cost = time_s / std::max(claim.priority, 1);
    user->second.used += cost;
    if (const auto study = user->second.studies.find(claim.study); study != user->second.studies.end()) {
      study->second += cost;
    }
  }
}

void FairShare::forget(const Claim& claim) {
  users_[claim.user].studies.erase(claim.study);
  std::erase_if(users_,
                [&](const auto& user) { return user.second.studies.empty() && user.second.used <= clock_; });
}

} // namespace ridgeline::fleet
