#include "widgets/timeline/painting/scene.h"

namespace ridgeline::widgets {

const Row* Scene::row_at(const QPoint& point) const {
  return point.y() < header_height ? nullptr : rows.at(point.y() - header_height, scroll);
}

std::optional<Spot> Scene::spot_at(const QPoint& point) const {
  const Row* row = row_at(point);
  if (row == nullptr || row->heading || point.x() < gutter || trace.tracks[row->index].lanes.empty()) {
    return std::nullopt;
  }
  const std::vector<trace::Lane>& lanes = trace.tracks[row->index].lanes;
  const auto lane =
      static_cast<std::uint32_t>(std::clamp((point.y() - top_of(*row) - row_padding) / lane_height, 0,
                                            std::min(row->lanes, static_cast<int>(lanes.size())) - 1));
  const auto index = event_near(lanes[lane], viewport, point.x() - gutter + 0.5);
  return index ? std::optional(Spot{row->index, lane, *index}) : std::nullopt;
}

std::optional<double> Scene::middle_of(std::uint32_t track, std::uint32_t lane) const {
  if (track >= rows.of_track.size() || rows.of_track[track] < 0) {
    return std::nullopt;
  }
  const Row& row = rows.rows[rows.of_track[track]];
  return top_of(row) + row_padding + (std::min(static_cast<int>(lane), row.lanes - 1) + 0.5) * lane_height;
}

std::vector<Row> Scene::shown_rows() const {
  std::vector<Row> shown;
  const Row* end = rows.rows.data() + rows.rows.size();
  for (const Row* row = rows.at(rows.pinned_height, scroll);
       row != nullptr && row != end && top_of(*row) < size.height(); ++row) {
    shown.push_back(*row);
  }
  shown.insert(shown.end(), rows.rows.data(), rows.rows.data() + rows.pinned);
  return shown;
}

} // namespace ridgeline::widgets
