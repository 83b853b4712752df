#include "widgets/theme/colours.h"

#include <QApplication>
#include <QFile>
#include <QFont>
#include <QIcon>
#include <QPalette>
#include <QRegularExpression>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

// The macro works only outside a namespace.
static void load_resources() {
  Q_INIT_RESOURCE(resources);
}

namespace ridgeline::widgets {
namespace {

const Colours dark_colours{.background = 0x14171c,
                           .panel = 0x1c2027,
                           .raised = 0x2c323c,
                           .line = 0x2c323c,
                           .text = 0xe6e9ee,
                           .muted = 0x8d96a5,
                           .accent = 0x4cb3ff,
                           .on_accent = 0x0c1620,
                           .good = 0x5fd39a,
                           .bad = 0xf08a6c,
                           .vendor = 0xd9b8ff,
                           .series = {0x4cb3ff, 0xf2b84b, 0xf58fc2, 0x5fd39a, 0xb79cff, 0xf08a6c, 0xaab3c0}};

const Colours light_colours{.background = 0xf1f3f6,
                            .panel = 0xffffff,
                            .raised = 0xe4e8ee,
                            .line = 0xe2e6ec,
                            .text = 0x1a1f27,
                            .muted = 0x5d6777,
                            .accent = 0x0b6fcb,
                            .on_accent = 0xffffff,
                            .good = 0x0f7f4d,
                            .bad = 0xbd4120,
                            .vendor = 0x7d45c4,
                            .series = {0x0b6fcb, 0xb06f00, 0xc2388a, 0x0f7f4d, 0x6a45c4, 0xbd4120, 0x5d6777}};

// Viridis at nine even steps.
constexpr std::array<QRgb, 9> heat_stops{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                         0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};

std::optional<Theme> theme_in_use;

QColor faint_colour() {
  return blend(colours().panel, colours().muted, 0.6F);
}

QString style_sheet() {
  const Colours& c = colours();
  const bool dark = theme_in_use == Theme::dark;
  const std::map<QString, QColor> names{{"background", c.background},
                                        {"panel", c.panel},
                                        {"raised", c.raised},
                                        {"line", c.line},
                                        {"text", c.text},
                                        {"muted", c.muted},
                                        {"accent", c.accent},
                                        {"on_accent", c.on_accent},
                                        {"good", c.good},
                                        {"bad", c.bad},
                                        {"faint", faint_colour()},
                                        {"selected", selected_colour()},
                                        {"hover", blend(c.raised, c.text, 0.08F)},
                                        {"accent_hover", blend(c.accent, c.text, 0.2F)},
                                        {"good_wash", blend(c.panel, c.good, 0.14F)},
                                        {"bad_wash", blend(c.panel, c.bad, 0.12F)},
                                        {"thumb", dark ? c.raised : c.panel},
                                        {"field_line", dark ? c.background : c.line}};
  QFile file(":/ridgeline/theme.qss");
  const QString source = file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
  QString sheet;
  qsizetype done = 0;
  for (auto matches = QRegularExpression("@(\\w+)").globalMatch(source); matches.hasNext();) {
    const auto match = matches.next();
    sheet += source.mid(done, match.capturedStart() - done) + names.at(match.captured(1)).name();
    done = match.capturedEnd();
  }
  return sheet + source.mid(done);
}

QPalette theme_palette() {
  const Colours& c = colours();
  QPalette palette(c.raised, c.background);
  for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText,
                          QPalette::HighlightedText}) {
    palette.setColor(role, c.text);
    palette.setColor(QPalette::Disabled, role, faint_colour());
  }
  palette.setColor(QPalette::Base, c.panel);
  palette.setColor(QPalette::AlternateBase, c.background);
  palette.setColor(QPalette::ToolTipBase, c.raised);
  palette.setColor(QPalette::Highlight, selected_colour());
  palette.setColor(QPalette::PlaceholderText, c.muted);
  palette.setColor(QPalette::Link, c.accent);
  return palette;
}

} // namespace

const Colours& colours() {
  return theme_in_use == Theme::dark ? dark_colours : light_colours;
}

QColor blend(const QColor& under, const QColor& over, float share) {
  const auto mix = [share](float a, float b) { return a + (b - a) * share; };
  return QColor::fromRgbF(mix(under.redF(), over.redF()), mix(under.greenF(), over.greenF()),
                          mix(under.blueF(), over.blueF()));
}

QColor selected_colour() {
  return blend(colours().panel, colours().accent, 0.15F);
}

QColor heat(double share) {
  const double place = std::clamp(share, 0.0, 1.0) * (heat_stops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(place), heat_stops.size() - 2);
  return blend(heat_stops.at(below), heat_stops.at(below + 1),
               static_cast<float>(place - static_cast<double>(below)));
}

QColor on_heat(double share) {
  return share > 0.5 ? light_colours.text : light_colours.panel;
}

QColor heat_line(double share) {
  const bool dark = theme_in_use == Theme::dark;
  return blend(heat(share), colours().text, static_cast<float>(dark ? 0.15 * (1 - share) : 0.22 * share));
}

QLinearGradient heat_gradient(const QPointF& worst, const QPointF& best, double power) {
  QLinearGradient gradient(worst, best);
  for (std::size_t stop = 0; stop < heat_stops.size(); ++stop) {
    gradient.setColorAt(std::pow(static_cast<double>(stop) / (heat_stops.size() - 1), 1 / power),
                        heat_stops.at(stop));
  }
  return gradient;
}

void apply_theme(Theme theme) {
  if (theme_in_use == theme) {
    return;
  }
  if (!theme_in_use) {
    load_resources();
    QApplication::setStyle("Fusion");
    QApplication::setWindowIcon(QIcon(":/ridgeline/icons/ridgeline.svg"));
    QFont font = QApplication::font();
    font.setFamilies({"Inter", font.family()});
    font.setPixelSize(13);
    font.setHintingPreference(QFont::PreferVerticalHinting);
    font.setStyleStrategy(QFont::NoSubpixelAntialias);
    QApplication::setFont(font);
  }
  theme_in_use = theme;
  QApplication::setPalette(theme_palette());
  qApp->setStyleSheet(style_sheet());
}

} // namespace ridgeline::widgets
