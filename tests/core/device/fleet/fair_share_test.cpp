#include "core/device/fleet/worker/fair_share.h"

#include <gtest/gtest.h>

namespace ridgeline::fleet {
namespace {

// The seconds that each claim gets of the next 1,000, where its trials take `trial_s`.
std::vector<double> serve(FairShare& shares, const std::vector<Claim>& claims,
                          const std::vector<double>& trial_s) {
  std::vector<double> used_s(claims.size());
  for (double now_s = 0; now_s < 1000;) {
    const std::size_t next = shares.choose(claims);
    shares.charge(claims[next], trial_s[next]);
    used_s[next] += trial_s[next];
    now_s += trial_s[next];
  }
  return used_s;
}

TEST(FairShare, LongTrialsGetNoMoreTimeThanShortOnes) {
  FairShare shares;
  const auto used_s = serve(shares, {{"ada", "a"}, {"bob", "b"}}, {5, 0.1});
  EXPECT_NEAR(used_s[0], 500, 5);
  EXPECT_NEAR(used_s[1], 500, 5);
}

TEST(FairShare, TimeFollowsPriority) {
  FairShare shares;
  const auto used_s = serve(shares, {{"ada", "a", 30}, {"bob", "b", 10}}, {1, 1});
  EXPECT_NEAR(used_s[0], 750, 2);
  EXPECT_NEAR(used_s[1], 250, 2);
}

TEST(FairShare, AUsersStudiesSplitThatUsersShare) {
  FairShare shares;
  const auto used_s = serve(shares, {{"ada", "a"}, {"ada", "c"}, {"bob", "b"}}, {1, 1, 1});
  EXPECT_NEAR(used_s[0], 250, 2);
  EXPECT_NEAR(used_s[1], 250, 2);
  EXPECT_NEAR(used_s[2], 500, 2);
}

TEST(FairShare, ALatecomerHasSavedNothingUp) {
  FairShare shares;
  serve(shares, {{"ada", "a"}}, {1});
  const auto used_s = serve(shares, {{"ada", "a"}, {"ada", "c"}, {"bob", "b"}}, {1, 1, 1});
  EXPECT_NEAR(used_s[0], 250, 2);
  EXPECT_NEAR(used_s[2], 500, 2);
}

} // namespace
} // namespace ridgeline::fleet
