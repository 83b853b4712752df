#include "core/network/track.h"

#include "core/measure/runner.h"

namespace ridgeline::network {

Track::Track(const Network& network, measure::DeviceInfo device, const TimingOptions& timing)
    : network_(network), device_(std::move(device)), timing_(timing), frame_(frame_of(network, device_)) {}

Package Track::package_of(const Lineup& lineup, const std::stop_token& stop) {
  if (const std::optional<std::string> fault = build(lineup, device_, timing_.build_timeout_s, stop)) {
    throw WorkError(*fault);
  }
  return assemble(network_, lineup, device_.target.gpu.has_value(), weights_);
}

std::int64_t Track::arena_bytes(const Lineup& lineup) {
  return package_of(lineup, {}).arena_bytes;
}

HeatResult Track::ask(Heat heat, const std::stop_token& stop) const {
  constexpr double frozen_s = 86400; // The worker times each call out itself.
  heat.frame = frame_;
  heat.weights_path = weights_.path();
  heat.lock = device_.is_host() ? "cpu" : device_.name;
  // A call may be a tenth as slow as if every layer were at the limit, and a driver may have to build each.
  const auto layers = static_cast<double>(network_.nets.back().layers.size() * network_.nets.size());
  heat.timeout_s = timing_.timeout_s * (1 + layers / 10) * static_cast<double>(heat.batch);
  heat.open_timeout_s = timing_.build_timeout_s * (1 + layers / 10);
  measure::Worker worker("ridgeline-network", measure::vendor_environment(device_.target.threads));
  const std::optional<measure::Reply> reply =
      worker.ask(measure::Verb::race, measure::wire::encode(std::move(heat)), frozen_s, {stop});
  if (!reply || reply->kind != measure::Reply::Kind::done) {
    throw WorkError(!reply ? "it was stopped"
                    : reply->kind == measure::Reply::Kind::timed_out
                        ? "the network ran for too long; --timeout raises the limit for each layer"
                        : reply->body);
  }
  worker.retire();
  return measure::wire::decode<HeatResult>(reply->body);
}

std::vector<Timing> Track::race(const std::vector<Lineup>& lineups, double time_s,
                                const std::stop_token& stop) {
  std::vector<Timing> timings(lineups.size());
  std::map<std::size_t, Package> packages;
  for (std::size_t i = 0; i < lineups.size(); ++i) {
    try {
      packages[i] = package_of(lineups[i], stop);
    } catch (const WorkError& error) {
      timings[i].fault = error.what();
    }
  }
  const auto attempt = [&](const std::map<std::size_t, Package>& field, double length_s) {
    Heat heat{.time_s = length_s};
    for (const auto& [position, package] : field) {
      heat.packages.push_back(package);
    }
    HeatResult result{.timings = std::vector<Timing>(field.size())};
    bool has_ended = true;
    try {
      result = field.empty() ? result : ask(std::move(heat), stop);
    } catch (const WorkError& error) {
      std::ranges::fill(result.timings, Timing{.fault = error.what()});
      has_ended = false;
    }
    for (auto timing = result.timings.begin(); const auto& [position, package] : field) {
      timings[position] = std::move(*timing++);
    }
    return has_ended;
  };
  // A crash ends the heat for all, so each runs by itself to show whose it was.
  if (!attempt(packages, time_s) && packages.size() > 1 && !stop.stop_requested()) {
    std::erase_if(packages, [&](const auto& entrant) { return !attempt({entrant}, 0); });
    attempt(packages, time_s);
  }
  return timings;
}

HeatResult Track::run(const Lineup& lineup, std::vector<std::string> inputs, std::int64_t batch,
                      double time_s, const std::stop_token& stop) {
  HeatResult result = ask(
      {.packages = {package_of(lineup, stop)}, .inputs = std::move(inputs), .batch = batch, .time_s = time_s},
      stop);
  if (!result.timings.front().fault.empty()) {
    throw WorkError("the network cannot run: " + result.timings.front().fault);
  }
  return result;
}

} // namespace ridgeline::network
