#include "widgets/theme/theme_choice.h"

#include <QDBusConnection>
#include <QDBusMessage>
#include <QDBusPendingCallWatcher>
#include <QDBusPendingReply>
#include <QDBusVariant>
#include <QGuiApplication>
#include <QPalette>
#include <QSettings>

namespace ridgeline::widgets {
namespace {

constexpr auto portal_service = "org.freedesktop.portal.Desktop";
constexpr auto portal_path = "/org/freedesktop/portal/desktop";
constexpr auto portal_interface = "org.freedesktop.portal.Settings";
constexpr auto portal_group = "org.freedesktop.appearance";
constexpr auto portal_key = "color-scheme";

// The palette tells only until ours replaces it, so the first answer is kept.
Theme platform_theme() {
  static const bool dark = QGuiApplication::palette().window().color().lightness() < 128 ||
                           qEnvironmentVariable("GTK_THEME").contains("dark", Qt::CaseInsensitive);
  return dark ? Theme::dark : Theme::light;
}

std::optional<Theme> stored_theme(const char* key) {
  const QString name = QSettings().value(key).toString();
  if (name == "dark" || name == "light") {
    return name == "dark" ? Theme::dark : Theme::light;
  }
  return std::nullopt;
}

void store_theme(const char* key, std::optional<Theme> theme) {
  QSettings().setValue(key, !theme ? "system" : theme == Theme::dark ? "dark" : "light");
}

} // namespace

ThemeChoice::ThemeChoice(std::optional<Theme> forced)
    : chosen_(forced ? forced : stored_theme("theme")), desktop_(platform_theme()) {
  if (qEnvironmentVariableIsSet("DBUS_SESSION_BUS_ADDRESS") &&
      QGuiApplication::platformName() != "offscreen") {
    // The portal answers after the window is up. Its last answer saves a flash of the wrong theme.
    desktop_ = stored_theme("desktop_theme").value_or(desktop_);
    ask_portal();
  }
  apply_theme(chosen_.value_or(desktop_));
}

void ThemeChoice::choose(std::optional<Theme> theme) {
  chosen_ = theme;
  store_theme("theme", theme);
  apply_theme(chosen_.value_or(desktop_));
}

void ThemeChoice::ask_portal() {
  // The slot is found by the names of its types, and Qt has not yet registered this one.
  qRegisterMetaType<QDBusVariant>();
  QDBusConnection bus = QDBusConnection::sessionBus();
  bus.connect({}, portal_path, portal_interface, "SettingChanged", this,
              SLOT(hear_portal(QString, QString, QDBusVariant)));
  auto call = QDBusMessage::createMethodCall(portal_service, portal_path, portal_interface, "Read");
  call << QString(portal_group) << QString(portal_key);
  auto* watcher = new QDBusPendingCallWatcher(bus.asyncCall(call), this);
  connect(watcher, &QDBusPendingCallWatcher::finished, this, [this, watcher] {
    const QDBusPendingReply<QDBusVariant> reply = *watcher;
    hear_portal(portal_group, portal_key, reply.isValid() ? reply.value() : QDBusVariant(0));
    watcher->deleteLater();
  });
}

void ThemeChoice::hear_portal(const QString& group, const QString& key, const QDBusVariant& value) {
  if (group != portal_group || key != portal_key) {
    return;
  }
  // `Read` wraps its answer twice. 1 is dark, 2 is light and 0 is no preference.
  QVariant scheme = value.variant();
  if (scheme.metaType() == QMetaType::fromType<QDBusVariant>()) {
    scheme = scheme.value<QDBusVariant>().variant();
  }
  desktop_ = scheme.toUInt() == 1 ? Theme::dark : scheme.toUInt() == 2 ? Theme::light : platform_theme();
  store_theme("desktop_theme", desktop_);
  apply_theme(chosen_.value_or(desktop_));
}

} // namespace ridgeline::widgets
