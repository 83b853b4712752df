// The fleet that the user's settings name, read anew off the UI thread for as long as the window is open. It
// also makes "fleet:KEY" a device of this program.
#pragma once

#include "core/device/fleet/client/status.h"
#include "widgets/state/job.h"

#include <QTimer>

namespace ridgeline::widgets {

class FleetWatch : public QObject {
  Q_OBJECT
public:
  FleetWatch();

  // Leads to `changed`, now and from then on: each second while it is `close`, and otherwise now and then.
  void look();
  void set_close(bool close);
  // Until the first answer, or that for new settings.
  [[nodiscard]] bool busy() const { return awaited_; }

  // Empty if no fleet is set up. While there is a `problem`, it is the last that was read.
  [[nodiscard]] const std::optional<fleet::FleetStatus>& status() const { return status_; }
  [[nodiscard]] const std::string& problem() const { return problem_; }

  // Saves them if the server takes them. With no `creds`, it forgets the fleet.
  void join(const fleet::Access& access);
  // For studies that start from now on.
  [[nodiscard]] static int priority();
  void set_priority(int priority);

Q_SIGNALS:
  void changed();
  // What a study on the fleet has to say, such as that it has no worker left.
  void warned(const QString& text);

private:
  struct Link;

  void poll();
  void hear(std::optional<fleet::FleetStatus> status, std::string problem);

  std::shared_ptr<Link> link_; // Only the job's thread uses what it holds.
  std::optional<fleet::FleetStatus> status_;
  std::string problem_;
  bool awaited_ = false;
  QTimer timer_;
  Job reading_;
};

} // namespace ridgeline::widgets
