#include "widgets/new_study/options_form.h"

#include "core/base/error.h"
#include "widgets/theme/controls.h"

#include <QGridLayout>

namespace ridgeline::widgets {

OptionsForm::OptionsForm(const search::StrategyEntry& strategy, const std::function<void()>& changed)
    : strategy_(strategy) {
  constexpr int across = 4;
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins({});
  grid->setSpacing(12);
  for (int column = 0; column < across; ++column) {
    grid->setColumnStretch(column, 1);
  }
  grid->addWidget(make_paragraph(qs(strategy.name + ": " + strategy.summary), Text::caption), 0, 0, 1,
                  across);
  for (const search::OptionSpec& option : strategy.options) {
    const QString name = qs(strategy.name + " " + option.name);
    if (option.kind == search::OptionSpec::Kind::choice) {
      QComboBox* combo = make_combo(name);
      for (const std::string& choice : option.choices) {
        combo->addItem(qs(choice));
      }
      combo->setCurrentText(qs(option.fallback));
      connect(combo, &QComboBox::currentIndexChanged, this, changed);
      controls_.push_back(combo);
    } else {
      QLineEdit* edit = make_edit(name, {}, qs(option.fallback));
      connect(edit, &QLineEdit::textChanged, this, changed);
      controls_.push_back(edit);
    }
    QWidget* field = make_field(qs(option.name), controls_.back(),
                                sentence(option.help) + "\n" + sentence(option.allowed()));
    field->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    const int cell = static_cast<int>(controls_.size()) - 1;
    grid->addWidget(field, 1 + cell / across, cell % across);
  }
}

search::OptionValues OptionsForm::read() const {
  search::OptionValues values;
  for (std::size_t index = 0; index < controls_.size(); ++index) {
    const search::OptionSpec& option = strategy_.options[index];
    const auto* edit = qobject_cast<const QLineEdit*>(controls_[index]);
    const std::string value = (edit != nullptr ? edit->text().remove(' ')
                                               : qobject_cast<QComboBox*>(controls_[index])->currentText())
                                  .toStdString();
    try {
      if (!value.empty() && value != option.fallback) {
        strategy_.check({{option.name, value}});
        values[option.name] = value;
      }
      set_tone(controls_[index], Tone::plain);
    } catch (const InputError&) {
      set_tone(controls_[index], Tone::bad);
      throw;
    }
  }
  return values;
}

} // namespace ridgeline::widgets
