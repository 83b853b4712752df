// How a page names the study that it shows.
#pragma once

#include "widgets/theme/controls.h"

namespace ridgeline::widgets {

// The title with its state's badge, over the subtitle.
[[nodiscard]] inline QVBoxLayout* make_title_block(QWidget* title, QWidget* state, QWidget* subtitle) {
  QHBoxLayout* name = make_row(nullptr, 0, 12);
  name->addWidget(title);
  name->addWidget(state);
  name->addStretch();
  QVBoxLayout* block = make_column(nullptr, 0, 2);
  block->addLayout(name);
  block->addWidget(subtitle);
  return block;
}

} // namespace ridgeline::widgets
