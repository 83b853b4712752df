// The large figures at the top of a study. What they say is a plain function of the study.
#pragma once

#include "core/explain/roof.h"
#include "core/library/store/records.h"

#include <QWidget>

class QLabel;

namespace ridgeline::widgets {

struct Figure {
  std::string value;
  std::string caption;
  std::string help;
};

inline constexpr int max_figures = 6;
inline constexpr auto unknown_figure = "–";

// What the headline needs besides the study.
struct Context {
  std::optional<double>
      median_s; // A recorded study has no peak and no vendor library, so its best is set against this.
  const Trial* best = nullptr;
  const Trial* start = nullptr;
  std::optional<analysis::Roof> roof;
};

// The first is the best result. Figures that a study will never have are left out.
[[nodiscard]] std::vector<Figure> headline_figures(const store::Study& study, const Context& context);

// The time that it has left, or else has spent.
[[nodiscard]] Figure clock_figure(const store::Study& study);

class Headline : public QWidget {
public:
  explicit Headline(int cells = max_figures);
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
