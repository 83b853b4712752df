// Runs lineups of one network on a device of this machine, in a worker, so that a crash or a hang costs only
// that run.
#pragma once

#include "core/network/lineup.h"
#include "core/network/messages.h"

namespace ridgeline::network {

class Track {
public:
  // The network must outlive it.
  Track(const Network& network, measure::DeviceInfo device, const TimingOptions& timing);

  [[nodiscard]] const Frame& frame() const { return frame_; }
  [[nodiscard]] std::int64_t arena_bytes(const Lineup& lineup);

  // Builds them, and times them in turn for about `time_s`. Each that fails has a fault, as all do on a stop.
  [[nodiscard]] std::vector<Timing> race(const std::vector<Lineup>& lineups, double time_s,
                                         const std::stop_token& stop);
  // With a `time_s` above 0 it also times the largest batch size that fits. Throws WorkError.
  [[nodiscard]] HeatResult run(const Lineup& lineup, std::vector<std::string> inputs, std::int64_t batch,
                               double time_s, const std::stop_token& stop);

private:
  // Throws WorkError.
  [[nodiscard]] HeatResult ask(Heat heat, const std::stop_token& stop) const;
  [[nodiscard]] Package package_of(const Lineup& lineup, const std::stop_token& stop);

  const Network& network_;
  measure::DeviceInfo device_;
  TimingOptions timing_;
  Frame frame_;
  Weights weights_;
};

} // namespace ridgeline::network
