// Chooses the theme: the user's own choice, or else the desktop's, which it follows as it changes. Qt 6.4
// cannot tell a dark desktop, so this asks the desktop portal.
#pragma once

#include "widgets/theme/colours.h"

#include <QObject>

#include <optional>

class QDBusVariant;
Q_MOC_INCLUDE(<QtDBus / QDBusVariant>)

namespace ridgeline::widgets {

class ThemeChoice : public QObject {
  Q_OBJECT
public:
  // Applies `forced` without storing it, or else the stored choice.
  explicit ThemeChoice(std::optional<Theme> forced);

  // Empty while it follows the desktop.
  [[nodiscard]] std::optional<Theme> chosen() const { return chosen_; }
  void choose(std::optional<Theme> theme);

private Q_SLOTS:
  void hear_portal(const QString& group, const QString& key, const QDBusVariant& value);

private:
  void ask_portal();

  std::optional<Theme> chosen_;
  Theme desktop_ = Theme::light;
};

} // namespace ridgeline::widgets
