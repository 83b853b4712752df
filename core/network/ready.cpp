#include "core/network/ready.h"

#include "core/network/tuning.h"

#include <fmt/core.h>

namespace ridgeline::network {
namespace {

Network runnable(Network network) {
  if (!network.unsupported.empty()) {
    throw InputError(
        fmt::format("{} cannot run, since {}", network.model.path.string(), network.unsupported));
  }
  return network;
}

// The file may have been moved or copied since.
std::optional<store::Study> latest_study(store::Library& library, const Network& network,
                                         const measure::DeviceInfo& device) {
  std::optional<store::Study> latest;
  for (store::Study& study : library.studies()) {
    if (study.is_network() && study.best && study.fingerprint == network.fingerprint() &&
        study.device == device.name && study.device_model == device.model &&
        study.target.threads == device.target.threads && study.target.isa == device.target.isa) {
      Model model = parse_model(study.task);
      model.path = network.model.path;
      latest = model.text() == network.model.text() ? std::move(study) : latest;
    }
  }
  return latest;
}

} // namespace

bool is_here(const measure::DeviceInfo& device) {
  return !device.name.starts_with("fleet:");
}

Network load_again(const store::Study& study) {
  const Model model = parse_model(study.task);
  Network network = load(model, study.target);
  if (network.fingerprint() != study.fingerprint) {
    throw InputError(
        fmt::format("{} has changed since study {} tuned it. Its layers' results still count, so "
                    "this is quick: ridgeline tune {}",
                    model.path.string(), study.id, study.task));
  }
  return network;
}

Ready::Ready(store::Library& library, const store::Study& tuned)
    : device{.name = tuned.device, .model = tuned.device_model, .target = tuned.target},
      network(runnable(load_again(tuned))), study(tuned), ledger_(ledger_of(library, tuned.id)),
      roster(library, network, device, ledger_.settings, true),
      lineup(roster.restore(ledger_, tuned.generator == generator)) {}

Ready::Ready(store::Library& library, const Model& model, measure::DeviceInfo on)
    : device(std::move(on)), network(runnable(load(model, device.target))),
      study(latest_study(library, network, device)),
      ledger_(study ? ledger_of(library, study->id) : Ledger()),
      roster(library, network, device, ledger_.settings, true),
      lineup(roster.restore(ledger_, study && study->generator == generator)) {}

} // namespace ridgeline::network
