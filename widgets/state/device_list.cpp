#include "widgets/state/device_list.h"

#include "core/task/user_kernel/kernel.h"
#include "widgets/state/fleet_watch.h"

#include <QSettings>

#include <algorithm>

namespace ridgeline::widgets {

std::string preferred_device_name() {
  return QSettings().value("device", "cpu").toString().toStdString();
}

DeviceList::DeviceList() : fleet_(new FleetWatch) {
  fleet_->setParent(this);
  connect(fleet_, &FleetWatch::changed, this, [this, was_busy = true]() mutable {
    const bool has_settled = std::exchange(was_busy, fleet_->busy()) && !fleet_->busy();
    if (list_fleet() || has_settled) {
      Q_EMIT changed();
    }
  });
}

bool DeviceList::busy() const {
  return looking_.busy() || fleet_->busy();
}

bool DeviceList::list_fleet() {
  const std::vector<measure::DeviceInfo> before = survey_.devices;
  std::erase_if(survey_.devices, std::mem_fn(&measure::DeviceInfo::is_remote));
  const fleet::FleetStatus status = fleet_->status().value_or(fleet::FleetStatus());
  for (const fleet::Pool& pool : status.pools) {
    if (!pool.workers.empty() && !pool.needs().is_replay) {
      survey_.devices.push_back(pool.device());
    }
  }
  return !std::ranges::equal(before, survey_.devices, [](const auto& a, const auto& b) {
    return a.name == b.name && a.model == b.model && a.target == b.target;
  });
}

void DeviceList::look(bool afresh) {
  if (std::exchange(asked_, true) && !afresh) {
    return;
  }
  fleet_->look();
  looking_.run([afresh] { return measure::survey_devices(afresh); },
               [this](const measure::Survey& found) {
                 survey_ = found;
                 list_fleet();
                 Q_EMIT changed();
               },
               [this](const std::string& message) {
                 survey_.missing = {{"GPUs", message, "Check Ridgeline's installation, and look again."}};
                 Q_EMIT changed();
               });
}

const measure::DeviceInfo* DeviceList::find(const std::string& name) const {
  const auto found = std::ranges::find(survey_.devices, name, &measure::DeviceInfo::name);
  return found == survey_.devices.end() ? nullptr : &*found;
}

const measure::DeviceInfo& DeviceList::preferred() const {
  const measure::DeviceInfo* chosen = find(preferred_device_name());
  return chosen != nullptr ? *chosen : survey_.devices.front();
}

void DeviceList::prefer(const std::string& name) {
  QSettings().setValue("device", QString::fromStdString(name));
  Q_EMIT changed();
}

std::vector<std::string> DeviceList::fit_for(const Task& task) const {
  const std::string usual = measure::default_device(task);
  std::vector<std::string> names;
  for (const measure::DeviceInfo& device : survey_.devices) {
    const std::optional<Gpu>& gpu = device.target.gpu;
    if (!task.kernel() || (gpu ? generated_language(gpu->api) == task.kernel()->language : usual == "cpu")) {
      names.insert(&device == &preferred() ? names.begin() : names.end(), device.name);
    }
  }
  return names.empty() ? std::vector{usual} : names;
}

std::vector<std::string> DeviceList::cpus() const {
  std::vector<std::string> names;
  for (const measure::DeviceInfo& device : survey_.devices) {
    if (!device.target.gpu) {
      names.push_back(device.name);
    }
  }
  return names;
}

} // namespace ridgeline::widgets
