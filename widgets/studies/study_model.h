// The library's studies as a list, newest first, narrowed by a search. A row is only the texts that show, so
// a study that runs repaints its own row and no other.
#pragma once

#include "core/library/store/records.h"

#include <QAbstractListModel>

namespace ridgeline::widgets {

class StudyModel : public QAbstractListModel {
public:
  // The display role is the title.
  enum Role { id_role = Qt::UserRole, figure_role, place_role, state_role };

  using QAbstractListModel::QAbstractListModel;

  enum class Group : std::uint8_t { studies, networks };

  // Keeps those of the group that hold every word of `search`. A layer's study is kept only for a search, or
  // if it is `on_show`.
  void show_studies(const std::vector<store::Study>& studies, const QString& search,
                    Group group = Group::studies, store::StudyId on_show = 0);
  // Invalid if it is not listed.
  [[nodiscard]] QModelIndex index_of(store::StudyId id) const;

  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role = Qt::DisplayRole) const override;

private:
  struct Row {
    store::StudyId id = 0;
    std::string title;
    std::string task;
    std::string figure;
    std::string place;
    std::string state;
    bool operator==(const Row&) const = default;
  };
  std::vector<Row> rows_;
};

} // namespace ridgeline::widgets
