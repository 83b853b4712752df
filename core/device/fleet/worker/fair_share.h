// Decides whose job a device runs next. Users share its time in proportion to their priorities, however many
// studies each has and however long their trials are, and a user's studies share that part in the same way.
// It sees only numbers, so it needs no device to be tested.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace ridgeline::fleet {

struct Claim {
  std::string user;
  std::string study;
  int priority = 1;
};

class FairShare {
public:
  // The position of the claim to serve. There must be one.
  [[nodiscard]] std::size_t choose(const std::vector<Claim>& claims);
  void charge(const Claim& claim, double time_s);
  void forget(const Claim& claim);

private:
  // Time used over priority. One who has been away starts from `clock`, and so has saved up nothing.
  struct Account {
    double used = 0;
    double clock = 0;
    std::map<std::string, double> studies;
  };

  std::map<std::string, Account> users_;
  double clock_ = 0;
};

} // namespace ridgeline::fleet
