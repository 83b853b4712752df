#include "widgets/state/fleet_watch.h"

#include "core/device/fleet/client/fleet.h"

#include <QCoreApplication>
#include <QPointer>
#include <QSettings>

namespace ridgeline::widgets {
namespace {

constexpr int close_watch_ms = 1000;
constexpr int distant_watch_ms = 5000;

} // namespace

struct FleetWatch::Link {
  fleet::Access access;
  std::optional<fleet::Connection> connection;

  std::optional<fleet::FleetStatus> read() {
    const fleet::Access wanted = fleet::with_settings({});
    if (wanted.creds != access.creds || wanted.join != access.join || (connection && !connection->is_up())) {
      connection.reset();
    }
    access = wanted;
    if (access.creds && !connection) {
      connection.emplace(fleet::read_credentials(access), fleet::Connection::Role::client);
    }
    return connection ? std::optional(fleet::read_status(*connection)) : std::nullopt;
  }
};

FleetWatch::FleetWatch() : link_(std::make_shared<Link>()) {
  timer_.setInterval(distant_watch_ms);
  connect(&timer_, &QTimer::timeout, this, &FleetWatch::poll);
  set_priority(priority());
}

int FleetWatch::priority() {
  return std::clamp(QSettings().value("fleet_priority", fleet::usual_priority).toInt(), 1,
                    fleet::max_priority);
}

void FleetWatch::set_priority(int wanted) {
  if (wanted != priority()) {
    QSettings().setValue("fleet_priority", wanted);
  }
  fleet::use_fleet({.priority = wanted, .tell = [self = QPointer(this)](const std::string& text) {
                      QMetaObject::invokeMethod(QCoreApplication::instance(), [self, text] {
                        if (self) {
                          Q_EMIT self->warned(QString::fromStdString(text));
                        }
                      });
                    }});
}

void FleetWatch::look() {
  awaited_ = true;
  timer_.start();
  poll();
}

void FleetWatch::set_close(bool close) {
  timer_.setInterval(close ? close_watch_ms : distant_watch_ms);
  if (close) {
    poll();
  }
}

void FleetWatch::poll() {
  if (!reading_.busy()) {
    reading_.run(
        [link = link_] { return link->read(); },
        [this](const std::optional<fleet::FleetStatus>& status) { hear(status, ""); },
        [this](const std::string& message) { hear(status_.value_or(fleet::FleetStatus()), message); });
  }
}

void FleetWatch::join(const fleet::Access& access) {
  awaited_ = true;
  Q_EMIT changed();
  reading_.run(
      [link = link_, access] {
        if (access.creds) {
          const fleet::Connection trial(fleet::read_credentials(access), fleet::Connection::Role::client);
        }
        fleet::write_settings(access);
        return link->read();
      },
      [this](const std::optional<fleet::FleetStatus>& status) {
        problem_.clear();
        hear(status, "");
      },
      [this](const std::string& message) { hear(status_, message); });
}

void FleetWatch::hear(std::optional<fleet::FleetStatus> status, std::string problem) {
  // Why the form's credentials were refused stays on show until it is sent again.
  if (status || status_ || !problem.empty()) {
    problem_ = std::move(problem);
  }
  status_ = std::move(status);
  awaited_ = false;
  Q_EMIT changed();
}

} // namespace ridgeline::widgets
