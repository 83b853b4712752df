// A strategy's options, laid out from its entry in the table of strategies.
#pragma once

#include "core/tuner/search/strategies.h"

#include <QWidget>

#include <functional>

namespace ridgeline::widgets {

class OptionsForm : public QWidget {
public:
  OptionsForm(const search::StrategyEntry& strategy, const std::function<void()>& changed);

  // Those that differ from their defaults. Marks a box whose value is not allowed, and throws InputError.
  [[nodiscard]] search::OptionValues read() const;

private:
  const search::StrategyEntry& strategy_;
  std::vector<QWidget*> controls_; // For each option, a line edit or a combo box.
};

} // namespace ridgeline::widgets
