// The Live view: the chart of a study's trials, under its few options.
#pragma once

#include "widgets/state/view.h"

namespace ridgeline::widgets {

class LiveChart;
class Workspace;

class LiveView : public View {
public:
  explicit LiveView(Workspace& workspace);
  [[nodiscard]] Chart* chart() override;

private:
  LiveChart* chart_;
};

} // namespace ridgeline::widgets
