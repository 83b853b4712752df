// Shows which knobs the search is held to, as a chip for each, which frees that knob.
#pragma once

#include <QWidget>

#include <string>
#include <vector>

class QHBoxLayout;

namespace ridgeline::widgets {

class StudyActions;
class Workspace;

class NarrowingBar : public QWidget {
public:
  NarrowingBar(Workspace& workspace, const StudyActions& actions);

private:
  void refresh();

  Workspace& workspace_;
  QWidget* caption_;
  QHBoxLayout* chips_;
  std::vector<std::string> terms_; // Those on show.
};

} // namespace ridgeline::widgets
