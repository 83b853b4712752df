#include "widgets/theme/number_edit.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "widgets/theme/controls.h"

namespace ridgeline::widgets {
namespace {

void require(bool holds, QLineEdit* edit, const std::string& what) {
  set_tone(edit, holds ? Tone::plain : Tone::bad);
  if (!holds) {
    throw InputError(edit->accessibleName().toStdString() + " must be " + what);
  }
}

} // namespace

std::optional<std::int64_t> read_whole(QLineEdit* edit, std::int64_t minimum, std::int64_t maximum) {
  const QString text = edit->text().trimmed();
  const auto number = parse_integer(text.toStdString());
  require(text.isEmpty() || (number >= minimum && number <= maximum), edit,
          "a whole number from " + format_count(minimum) + " to " + format_count(maximum));
  return number;
}

std::optional<double> read_positive(QLineEdit* edit) {
  const QString text = edit->text().trimmed();
  const double number = text.toDouble();
  require(text.isEmpty() || (number > 0 && number <= 1e9), edit, "a number above 0, and at most a billion");
  return text.isEmpty() ? std::nullopt : std::optional(number);
}

} // namespace ridgeline::widgets
