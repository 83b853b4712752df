// A trial's samples as a small histogram, which shows at a glance whether its time was steady.
#pragma once

#include <QWidget>

namespace ridgeline::widgets {

class SamplesStrip : public QWidget {
public:
  SamplesStrip();
  // Hides the strip if there are fewer than two.
  void set_samples(const std::vector<double>& samples_s);

protected:
  void paintEvent(QPaintEvent* event) override;

private:
  std::vector<double> samples_s_;
};

} // namespace ridgeline::widgets
