#include "core/device/fleet/client/fleet.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/device/fleet/client/fleet_device.h"
#include "core/device/fleet/client/replay_device.h"
#include "core/device/measure/remote.h"

#include <fmt/core.h>

#include <set>

namespace ridgeline::fleet {
namespace {

[[noreturn]] void refuse(const std::string& name, const std::string& key, const FleetStatus& status) {
  std::vector<std::string> keys;
  for (const Pool& pool : status.pools) {
    if (!pool.workers.empty()) {
      keys.push_back(pool.key);
    }
  }
  throw InputError(fmt::format(
      "no worker offers {} at {}; {}. To add one, run there: ridgeline worker --creds FILE --key {}{}{}",
      name, status.url,
      keys.empty() ? "the fleet has no workers at all" : "the keys that exist are: " + join(keys, ", "), key,
      status.strangers > 0 ? ". " : "", status.warning()));
}

class Fleet final : public measure::Remote {
public:
  explicit Fleet(Options options) : options_(std::move(options)) {
    options_.tell = options_.tell ? options_.tell : [](const std::string&) {};
  }

  measure::DeviceInfo find(const std::string& name) override { return booking(name, false).pool.device(); }

  std::unique_ptr<measure::Device> open(const Task& task, const measure::DeviceInfo& device,
                                        const measure::DeviceOptions& options) override {
    return open_fleet_device(booking(device.name, false), task, device, options);
  }

  std::unique_ptr<measure::Device> open_replay(const std::string& name,
                                               std::shared_ptr<const Recording> recording) override {
    return open_fleet_replay(booking(name, true), std::move(recording));
  }

  std::optional<measure::Rematch> rematch(const Task& task, const measure::DeviceInfo& device,
                                          const measure::DeviceOptions& options, const Config& config,
                                          const Artefact& earlier, double time_s, bool earlier_first,
                                          const std::stop_token& stop) override {
    return fleet_rematch(booking(device.name, false), task, device, options, config, earlier, time_s,
                         earlier_first, stop);
  }

private:
  // Starting a study asks for its device several times, so an answer is kept for a moment.
  void look_for(const std::string& key, const Access& access, const Credentials& credentials) {
    const std::string source = credentials.url + " " + *access.creds;
    if (source == source_ && now_s() < looked_s_ + beat_s && status_.find(key) != nullptr) {
      return;
    }
    try {
      Connection connection(credentials, Connection::Role::client);
      status_ = read_status(connection);
      // The server may only just have started.
      if (status_.find(key) == nullptr) {
        std::this_thread::sleep_for(std::chrono::duration<double>(1.5 * beat_s));
        status_ = read_status(connection);
      }
    } catch (const LinkError& error) {
      throw InputError(error.what());
    }
    source_ = source;
    looked_s_ = now_s();
  }

  Booking booking(const std::string& name, bool is_replay) {
    const std::string key = name.substr(measure::fleet_prefix.size());
    check_key(key);
    const Access access = with_settings(options_.access);
    const Credentials credentials = read_credentials(access);
    const std::lock_guard lock(mutex_);
    look_for(key, access, credentials);
    const Pool* pool = status_.find(key);
    if (pool == nullptr) {
      refuse(name, key, status_);
    }
    if (pool->needs().is_replay != is_replay) {
      throw InputError(name + (is_replay
                                   ? " has real devices; a recorded space needs workers with --device replay"
                                   : " only replays recorded spaces"));
    }
    if (const std::string warning = pool->warning(); !warning.empty() && warned_.insert(key).second) {
      options_.tell(warning);
    }
    return {credentials, options_, *pool};
  }

  Options options_;
  std::mutex mutex_;
  std::string source_;
  double looked_s_ = 0;
  FleetStatus status_;
  std::set<std::string> warned_;
};

} // namespace

void use_fleet(Options options) {
  measure::set_remote(std::make_shared<Fleet>(std::move(options)));
}

} // namespace ridgeline::fleet
