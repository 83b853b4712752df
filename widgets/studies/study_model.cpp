#include "widgets/studies/study_model.h"

#include "core/base/units.h"
#include "core/tuner/study/sweep.h"
#include "widgets/state/study_facts.h"
#include "widgets/theme/controls.h"

#include <algorithm>

namespace ridgeline::widgets {
namespace {

std::string best_figure(const store::Study& study) {
  if (!study.best) {
    return {};
  }
  if (study.is_network()) {
    return format_time(study.best->time_s);
  }
  if (const auto sweep = study.kind() == store::Kind::sweep ? sweep_of(study.task) : std::nullopt) {
    const auto bytes = static_cast<double>(bytes_of(*sweep, point_of(*sweep, study.best->config)));
    return format_number(bytes / study.best->time_s * 0x1p-30) + " GiB/s";
  }
  if (const Gauge gauge = Gauge::of(study); gauge.word != "gflops") {
    return gauge.timed ? gauge.describe(study.best->time_s) : format_time(study.best->time_s);
  }
  const double gflops = study.gflops(study.best->time_s).value_or(0);
  return gflops < 999.5 ? format_number(gflops) + " GFLOPS" : format_number(gflops / 1000) + " TFLOPS";
}

std::string describe_place(const store::Study& study) {
  if (!is_stored(study)) {
    return study.device;
  }
  return "#" + std::to_string(study.id) +
         (is_import(study) ? ""
          : study.recorded ? " · recorded"
                           : " · " + study.device);
}

} // namespace

void StudyModel::show_studies(const std::vector<store::Study>& studies, const QString& search, Group group,
                              store::StudyId on_show) {
  const QStringList words = search.split(' ', Qt::SkipEmptyParts);
  std::vector<Row> rows;
  for (auto study = studies.rbegin(); study != studies.rend(); ++study) {
    if (study->is_network() != (group == Group::networks) ||
        (study->parent && words.isEmpty() && study->id != on_show)) {
      continue;
    }
    Row row{.id = study->id,
            .title = study->title,
            .task = study->task,
            .figure = best_figure(*study),
            .place = describe_place(*study),
            .state = state_word(*study)};
    const auto holds = [&](const QString& word) {
      return qs(row.title + ' ' + row.task + ' ' + row.place + ' ' + row.state + ' ' + study->strategy)
          .contains(word, Qt::CaseInsensitive);
    };
    if (std::ranges::all_of(words, holds)) {
      rows.push_back(std::move(row));
    }
  }

  if (!std::ranges::equal(rows, rows_, {}, &Row::id, &Row::id)) {
    beginResetModel();
    rows_ = std::move(rows);
    endResetModel();
    return;
  }
  for (int row = 0; row < rowCount(); ++row) {
    if (rows_[row] != rows[row]) {
      rows_[row] = rows[row];
      Q_EMIT dataChanged(index(row), index(row));
    }
  }
}

QModelIndex StudyModel::index_of(store::StudyId id) const {
  return index(static_cast<int>(std::ranges::find(rows_, id, &Row::id) - rows_.begin()));
}

int StudyModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(rows_.size());
}

QVariant StudyModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) {
    return {};
  }
  const Row& row = rows_[index.row()];
  switch (role) {
  case Qt::DisplayRole:
    return qs(row.title);
  case Qt::ToolTipRole:
    return plain_tip(qs(row.task));
  case Qt::AccessibleTextRole:
    return qs(row.title + ", " + row.state + ", " + row.figure);
  case id_role:
    return static_cast<qint64>(row.id);
  case figure_role:
    return qs(row.figure);
  case place_role:
    return qs(row.place);
  case state_role:
    return qs(row.state);
  default:
    return {};
  }
}

} // namespace ridgeline::widgets
