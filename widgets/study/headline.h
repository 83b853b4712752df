// The large figures at the top of a study. What they say is a plain function of the study.
#pragma once

#include "core/store/records.h"

#include <QWidget>

class QLabel;

namespace ridgeline::widgets {

struct Figure {
  std::string value;
  std::string caption;
  std::string help;
};

inline constexpr int most_figures = 6;
inline constexpr auto unknown_figure = "–";

// The first is the best result. Figures that a study will never have are left out. A recorded
// study has no peak and no vendor library, so its best is set against its median time. `best` is the best
// trial, which has the figure of an objective other than time.
[[nodiscard]] std::vector<Figure>
headline_figures(const store::Study& study, std::optional<double> median_s = {}, const Trial* best = nullptr);

// The time that it has left, or else has spent.
[[nodiscard]] Figure clock_figure(const store::Study& study);

class Headline : public QWidget {
public:
  explicit Headline(int cells = most_figures);
  void show_figures(std::vector<Figure> figures);

private:
  struct Cell {
    QWidget* box;
    QLabel* value;
    QLabel* caption;
  };
  std::vector<Cell> cells_;
};

} // namespace ridgeline::widgets
