// The picked trial's code in each of its forms, or how that differs from another trial's.
#pragma once

#include <QFrame>

class QComboBox;
class QLabel;
class QLineEdit;
class QTabBar;

namespace ridgeline::widgets {

class KernelState;
class ListingBox;
class LoopChart;
class Selection;
class SourceBox;

class CodePanel : public QFrame {
public:
  CodePanel(const Selection& selection, KernelState& state);
  void refresh();
  // Null unless it is on show.
  [[nodiscard]] LoopChart* loop_chart() const;

private:
  struct Remark {
    std::string text;
    bool is_bad = false;
  };

  [[nodiscard]] std::vector<std::string> kinds() const;
  [[nodiscard]] std::string choose_kind();
  [[nodiscard]] Remark show_own_source();
  [[nodiscard]] Remark show_diff(const std::string& kind);
  [[nodiscard]] Remark show_hot_loop();
  [[nodiscard]] Remark show_pass();
  [[nodiscard]] Remark show_listing(const std::string& kind);

  const Selection& selection_;
  KernelState& state_;
  QTabBar* tabs_;
  QLineEdit* against_;
  QComboBox* hot_loop_;
  QComboBox* pass_;
  QLabel* remark_;
  LoopChart* loop_;
  SourceBox* source_;
  ListingBox* listing_;
  std::vector<std::string> kinds_; // Those that have a tab.
  QStringList hot_loop_titles_;
  QStringList pass_titles_;
  std::string wanted_; // The kind that was last clicked.
};

} // namespace ridgeline::widgets
