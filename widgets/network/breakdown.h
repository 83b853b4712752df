// A network's layer report with what the view works out from it. It is read off the UI thread, and never
// changes.
#pragma once

#include "core/network/tune/layer_report.h"

#include <QColor>

namespace ridgeline::widgets {

struct Breakdown {
  Breakdown() = default;
  // `current` is the study of LayerReport::current, while the network runs.
  explicit Breakdown(network::LayerReport read, std::optional<store::Study> current = std::nullopt);
  // Throws InputError.
  [[nodiscard]] static Breakdown read(store::Library& library, store::StudyId id);

  [[nodiscard]] bool is_being_tuned(const network::Row& row) const;
  [[nodiscard]] bool has_batches() const;
  // "41 of 43 tuned". A built-in move has nothing to tune, so it is not counted.
  [[nodiscard]] std::string tally() const;
  [[nodiscard]] std::string csv() const;

  network::LayerReport layer_report;
  std::optional<store::Study> tuning;
  std::vector<double> shares; // Each row's, of the time of its batch size.

private:
  bool tries_other_layout_ = false; // No row has the task being tuned, and a title leaves the layout out.
};

// A vendor library runs it.
[[nodiscard]] bool is_vendors(const network::Row& row);
// It stands for who runs the layer.
[[nodiscard]] QColor colour_of_layer(const network::Row& row);

} // namespace ridgeline::widgets
