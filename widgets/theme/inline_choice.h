// A drop-down that reads as a word in a heading: no box, and as wide as its present choice.
#pragma once

#include <QComboBox>

namespace ridgeline::widgets {

class InlineChoice : public QComboBox {
public:
  explicit InlineChoice(const QString& name);

  [[nodiscard]] QSize sizeHint() const override;
  [[nodiscard]] QSize minimumSizeHint() const override;
  void showPopup() override;

protected:
  void paintEvent(QPaintEvent* event) override;
};

} // namespace ridgeline::widgets
