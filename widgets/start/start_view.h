// The Start view: ready examples that tune in one click, and a place to drop a library.
#pragma once

#include "widgets/state/view.h"

namespace ridgeline::widgets {

class Workspace;

class StartView : public View {
public:
  explicit StartView(Workspace& workspace);
};

} // namespace ridgeline::widgets
