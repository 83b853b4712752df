// A trace's timeline, and what the mouse and the keys do to it. They follow Nsight Systems', with WASD.
#pragma once

#include "widgets/chart/chart.h"
#include "widgets/timeline/painting/track_painter.h"

#include <QWidget>

class QMenu;
class QScrollBar;

namespace ridgeline::widgets {

class TimelineChart : public QWidget, public Chart {
public:
  struct Listeners {
    std::function<void()> selected; // By the user, or by `select`.
    std::function<void()> ranged;   // Once a drag has ended.
  };

  explicit TimelineChart(Listeners listeners);

  [[nodiscard]] const Scene& scene() const { return scene_; }
  // With `keep_view` it is a later state of the same trace, so the zoom and the rows stay.
  void set_trace(trace::Trace trace, bool keep_view = false);
  void set_links(std::shared_ptr<const std::vector<Link>> links);
  void set_matches(std::shared_ptr<const Matches> matches);
  void set_range(std::optional<TimeRange> range);

  void select(std::optional<Spot> spot);
  // Outlines these, and tells nobody.
  void mark(std::vector<Spot> spots);
  // Unfolds, scrolls and pans until the event is in view, and zooms in if it is too small to see.
  void reveal(const Spot& spot);
  void show_range(const TimeRange& range, double margin);

  // Everything that the keys do.
  [[nodiscard]] QMenu* make_menu(QWidget* parent);

  [[nodiscard]] QSize picture_size() const override { return scene_.size; }
  void paint_picture(QPainter& painter) override;
  // The events in view, up to a million.
  [[nodiscard]] std::string csv() const override;

protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;

private:
  enum class Drag : std::uint8_t { none, undecided, range, pan, overview, gutter };
  struct Command {
    const char* text;
    QList<int> keys; // The menu shows the first.
    std::function<void()> act;
  };

  [[nodiscard]] std::vector<Command> commands();
  void lay_out();
  void zoom(double factor);
  void zoom_to_selection();
  void undo_zoom();
  void step(int by);
  void fold_all(bool folded);
  void pin_selected();
  void click_row(const Row& row, const QPoint& at);
  void drag_to(const QPoint& at);
  [[nodiscard]] QString tip_at(const QPoint& at) const;

  Listeners listeners_;
  Scene scene_;
  TrackPainter tracks_;
  QScrollBar* bar_;
  std::vector<Viewport> earlier_; // Before each jump.
  std::optional<QPoint> mouse_;
  Drag drag_ = Drag::none;
  QPoint pressed_;
  std::int64_t pressed_ns_ = 0;
};

} // namespace ridgeline::widgets
