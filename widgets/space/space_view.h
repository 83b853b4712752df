// The Space view: charts of how the knobs bear on the result.
#pragma once

#include "widgets/space/survey.h"
#include "widgets/state/view.h"

class QComboBox;
class QHBoxLayout;

namespace ridgeline::widgets {

class PaintedChart;
class Workspace;

class SpaceView : public View {
public:
  explicit SpaceView(Workspace& workspace);

  // The one last clicked.
  [[nodiscard]] Chart* chart() override;
  [[nodiscard]] bool busy() const override { return survey_.busy(); }
  [[nodiscard]] int wanted_height() const override { return 480; }
  [[nodiscard]] const Survey& survey() const { return survey_; }

protected:
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;

private:
  [[nodiscard]] QWidget* make_parallel_panel(Workspace& workspace);
  void add_result_panels(QHBoxLayout& row, Workspace& workspace);
  [[nodiscard]] QWidget* make_heatmap_panel(Workspace& workspace);
  [[nodiscard]] QComboBox* make_knob_choice(const QString& name, std::size_t Subjects::* subject,
                                            void (Survey::*choose)(std::size_t));

  Survey survey_;
  PaintedChart* parallel_;
};

} // namespace ridgeline::widgets
