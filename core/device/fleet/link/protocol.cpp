#include "core/device/fleet/link/protocol.h"

#include "core/base/text.h"
#include "core/device/measure/replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <random>
#include <unistd.h>

namespace ridgeline::fleet {

bool is_token(std::string_view text) {
  return !text.empty() && text.size() <= 64 &&
         std::ranges::all_of(text, [](char c) { return is_in_name(c) || c == '-'; });
}

void check_key(const std::string& key) {
  if (!is_token(key)) {
    throw InputError(fmt::format(
        "'{}' cannot be a fleet's key; use up to 64 letters, digits, '_' and '-', such as v100", key));
  }
}

std::string new_token() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

bool sleep_for(double time_s, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, std::chrono::duration<double>(time_s),
                                         [] { return false; });
  return !stop.stop_requested();
}

bool Needs::are_met_by(const Presence& worker) const {
  const measure::DeviceInfo& device = worker.device;
  if (is_replay || device.name == measure::replay_name) {
    return is_replay && device.name == measure::replay_name;
  }
  // CUDA's instruction set is its architecture, so the same test serves every kind.
  return device.target.isa == target.isa && is_emulated == device.model.ends_with(measure::emulated_mark) &&
         (target.gpu || device.cores >= target.threads) && (!builds || worker.builders > 0) &&
         std::ranges::all_of(extensions, [&](const std::string& name) {
           return std::ranges::count(worker.extensions, name) > 0;
         });
}

std::optional<int> version_of(std::string_view bytes) {
  return bytes.starts_with(magic) && bytes.size() > magic.size()
             ? std::optional<int>(static_cast<unsigned char>(bytes[magic.size()]))
             : std::nullopt;
}

} // namespace ridgeline::fleet
