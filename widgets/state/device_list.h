// This machine's devices and the fleet's, and the one that the user prefers. Asking the drivers takes
// seconds, so it happens off the UI thread, and only once some view wants them.
#pragma once

#include "core/device/measure/devices.h"
#include "widgets/state/job.h"

namespace ridgeline::widgets {

class FleetWatch;

class DeviceList : public QObject {
  Q_OBJECT
public:
  DeviceList();

  // Leads to `changed`, unless they are known and it is not `afresh`.
  void look(bool afresh = false);
  [[nodiscard]] bool busy() const;
  [[nodiscard]] FleetWatch& fleet() { return *fleet_; }
  // Only `cpu` until the drivers have answered.
  [[nodiscard]] const measure::Survey& survey() const { return survey_; }
  // Null if there is none of that name.
  [[nodiscard]] const measure::DeviceInfo* find(const std::string& name) const;

  // The user's choice if it is present, else `cpu`.
  [[nodiscard]] const measure::DeviceInfo& preferred() const;
  void prefer(const std::string& name);
  // The names of those that can run the task, the preferred one first. With none, the name of the one that
  // it needs, whose absence then explains itself.
  [[nodiscard]] std::vector<std::string> fit_for(const Task& task) const;
  // The names of those that are no GPU.
  [[nodiscard]] std::vector<std::string> cpus() const;

Q_SIGNALS:
  void changed();

private:
  // Gives whether they have changed.
  bool list_fleet();

  FleetWatch* fleet_;
  measure::Survey survey_{.devices = {measure::cpu_device()}};
  bool asked_ = false;
  Job looking_;
};

// The name that the user prefers, present or not.
[[nodiscard]] std::string preferred_device_name();

} // namespace ridgeline::widgets
