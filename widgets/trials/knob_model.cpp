#include "widgets/trials/knob_model.h"

#include "widgets/theme/controls.h"
#include "widgets/theme/table.h"

namespace ridgeline::widgets {

void KnobModel::show_config(const std::vector<Knob>& knobs, const Config& own, const Config& best) {
  if (knobs != knobs_ || best.empty() != best_.empty()) {
    beginResetModel();
    knobs_ = knobs;
    own_ = own;
    best_ = best;
    endResetModel();
  } else if (own != own_ || best != best_) {
    // A reset would lose the user's place in a long list.
    own_ = own;
    best_ = best;
    Q_EMIT dataChanged(index(0, 0), index(rowCount() - 1, columnCount() - 1));
  }
}

int KnobModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(knobs_.size());
}

int KnobModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : best_.empty() ? 2 : 3;
}

QVariant KnobModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) {
    return {};
  }
  const auto row = static_cast<std::size_t>(index.row());
  const Knob& knob = knobs_[row];
  switch (role) {
  case Qt::DisplayRole:
    return qs(index.column() == 0 ? knob.name
                                  : to_string(knob.values.at((index.column() == 1 ? own_ : best_).at(row))));
  case Qt::ToolTipRole:
    return plain_tip(qs(knob.help));
  case Qt::TextAlignmentRole:
    return headerData(index.column(), Qt::Horizontal, role);
  case tone_role:
    if (index.column() != 1) {
      return static_cast<int>(Tone::muted);
    }
    return static_cast<int>(!best_.empty() && own_[row] != best_[row] ? Tone::accent : Tone::plain);
  default:
    return {};
  }
}

QVariant KnobModel::headerData(int column, Qt::Orientation orientation, int role) const {
  if (orientation == Qt::Horizontal && role == Qt::DisplayRole) {
    return QStringList{"knob", best_.empty() ? "value" : "this", "best"}.value(column);
  }
  if (role == Qt::TextAlignmentRole) {
    return static_cast<int>(column == 0 ? Qt::AlignLeft : Qt::AlignRight);
  }
  return {};
}

} // namespace ridgeline::widgets
