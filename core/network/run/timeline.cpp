#include "core/network/run/timeline.h"

#include "core/profiler/trace/builder.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace ridgeline::network {

trace::Trace timeline_of(const std::string& name, const std::vector<Row>& rows, const Timing& timing) {
  trace::Builder builder;
  const std::uint32_t process = builder.process(0);
  builder.process_at(process).name = trace::valid_utf8(name);
  const std::uint32_t track = builder.track(process, trace::Role::thread, 0);
  builder.name_track(track, "Layers");
  std::int64_t end_ns = 0;
  std::size_t step = 0;
  for (const std::vector<double>& steps_s : timing.last_steps_s) {
    for (const double step_s : steps_s) {
      const Row& row = rows.at(step++);
      const nlohmann::ordered_json detail{
          {"op", row.op}, {"work", row.title}, {"by", row.by}, {"config", row.config}};
      const std::int64_t length_ns = std::llround(step_s * 1e9);
      builder.add(track, {.start_ns = end_ns,
                          .duration_ns = length_ns,
                          .name = builder.name(row.name),
                          .detail = builder.detail(
                              detail.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace), false),
                          .kind = trace::Kind::push_pop});
      end_ns += length_ns;
    }
  }
  return std::move(builder).finish();
}

} // namespace ridgeline::network
