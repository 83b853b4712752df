#include "core/device/fleet/client/status.h"

#include "core/base/text.h"
#include "core/device/fleet/link/streams.h"
#include "core/device/measure/replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

namespace ridgeline::fleet {
namespace {

using Model = std::pair<std::string, std::string>;

Model model_of(const Presence& worker) {
  return {worker.device.model, worker.device.target.isa};
}

std::map<Model, int> count_models(const std::vector<Presence>& workers) {
  std::map<Model, int> counts;
  for (const Presence& worker : workers) {
    ++counts[model_of(worker)];
  }
  return counts;
}

const Presence& typical(const std::vector<Presence>& workers) {
  const std::map<Model, int> counts = count_models(workers);
  const Model& commonest =
      std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; })->first;
  return *std::ranges::find(workers, commonest, model_of);
}

// What it takes to run the typical worker's code, on however few threads.
Needs min_needs(const Presence& worker) {
  Needs needs{.is_replay = worker.device.name == measure::replay_name,
              .is_emulated = worker.device.model.ends_with(measure::emulated_mark),
              .target = worker.device.target};
  needs.target.threads = 1;
  return needs;
}

} // namespace

measure::DeviceInfo Pool::device() const {
  const Presence& usual = typical(workers);
  const Needs minimum = min_needs(usual);
  measure::DeviceInfo device = usual.device;
  device.name = std::string(measure::fleet_prefix) + key;
  for (const Presence& worker : workers) {
    if (minimum.are_met_by(worker)) {
      device.cores = std::min(device.cores, worker.device.cores);
      device.memory_bytes = std::min(device.memory_bytes, worker.device.memory_bytes);
      device.has_energy = device.has_energy && worker.device.has_energy;
    }
  }
  device.target.threads = std::min(device.target.threads, device.cores);
  return device;
}

Needs Pool::needs() const {
  const Presence& usual = typical(workers);
  const Needs minimum = min_needs(usual);
  Needs needs = minimum;
  needs.extensions = usual.extensions;
  needs.builds = true;
  for (const Presence& worker : workers) {
    if (minimum.are_met_by(worker)) {
      needs.builds = needs.builds && worker.builders > 0;
      std::erase_if(needs.extensions, [&](const std::string& name) {
        return std::ranges::count(worker.extensions, name) == 0;
      });
    }
  }
  return needs;
}

std::string Pool::warning() const {
  std::vector<std::string> parts;
  for (const auto& [model, count] : count_models(workers)) {
    parts.push_back(fmt::format("{} × {} ({})", count, model.first, model.second));
  }
  if (parts.size() < 2) {
    return "";
  }
  const Presence& usual = typical(workers);
  return fmt::format(
      "fleet:{} has different models: {}. Kernels are built for {} ({}), and times may mix; give "
      "each model its own key.",
      key, join(parts, ", "), usual.device.model, usual.device.target.isa);
}

double Pool::trials_per_s() const {
  double rate = 0;
  for (const Presence& worker : workers) {
    rate += worker.trials_per_s;
  }
  return rate;
}

std::int64_t Pool::waiting() const {
  std::int64_t count = 0;
  for (const Announcement& study : studies) {
    count += study.waiting;
  }
  return count;
}

const Pool* FleetStatus::find(const std::string& key) const {
  const auto found = std::ranges::find(pools, key, &Pool::key);
  return found == pools.end() || found->workers.empty() ? nullptr : &*found;
}

std::string FleetStatus::warning() const {
  return strangers == 0 ? ""
                        : fmt::format("Workers that speak another protocol than version {} are left out: {}. "
                                      "Run one release of Ridgeline everywhere.",
                                      static_cast<int>(protocol_version), strangers);
}

FleetStatus read_status(Connection& connection) {
  auto beats = bucket_values(connection, workers_bucket);
  // On a cluster of the user's own, the first client makes the place where heartbeats land.
  if (!beats) {
    make_streams(connection);
    std::this_thread::sleep_for(std::chrono::duration<double>(1.5 * beat_s));
    beats = bucket_values(connection, workers_bucket);
  }
  FleetStatus status{.url = connection.url()};
  std::map<std::string, Pool> pools;
  for (const std::string& bytes : beats.value_or(std::vector<std::string>())) {
    if (auto worker = unpack<Presence>(bytes); worker && !worker->is_leaving && is_token(worker->key)) {
      pools[worker->key].workers.push_back(*worker);
    }
    status.strangers += version_of(bytes).value_or(protocol_version) != protocol_version ? 1 : 0;
  }
  for (const std::string& bytes :
       bucket_values(connection, studies_bucket).value_or(std::vector<std::string>())) {
    if (auto study = unpack<Announcement>(bytes); study && !study->queue.empty()) {
      pools[study->key].studies.push_back(*study);
    }
  }
  for (auto& [key, pool] : pools) {
    pool.key = key;
    std::ranges::sort(pool.workers, {}, &Presence::name);
    std::ranges::sort(pool.studies, {},
                      [](const Announcement& study) { return std::tie(study.user, study.id); });
    status.pools.push_back(std::move(pool));
  }
  return status;
}

} // namespace ridgeline::fleet
