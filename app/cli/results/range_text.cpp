#include "app/cli/results/range_text.h"

#include "app/cli/describe.h"
#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/core.h>

#include <cmath>

namespace ridgeline::cli {

std::vector<std::pair<std::string, std::string>> range_lines(const store::Study& study,
                                                             const study::RangeReport& report) {
  std::vector<std::pair<std::string, std::string>> lines;
  if (study.best) {
    const auto gflops = study.gflops(study.best->time_s);
    const std::string ratio = against_vendor(study);
    lines.emplace_back(
        "speed", fmt::format("{} {}{}, in the geometric mean of {}",
                             format_number(gflops.value_or(study.gib_s(study.best->time_s).value_or(0))),
                             gflops ? "GFLOPS" : "GiB/s", ratio.empty() ? "" : ", " + ratio,
                             counted(std::ssize(report.points), "size")));
  }
  if (const study::SizePoint* worst = report.worst_untuned()) {
    lines.emplace_back(
        "loss",
        fmt::format("at most {:.0f}% on the sizes that were not tuned (at {}), against kernels "
                    "built for one size",
                    100 * std::max(0.0, worst->loss().value()), sizes_text(report.sizes, worst->sizes)));
  }
  std::vector<std::string> tuned;
  for (const SizeValues& sizes : report.tuned) {
    tuned.push_back(sizes_text(report.sizes, sizes));
  }
  lines.emplace_back("tuned", join(tuned, ", "));
  for (std::size_t kernel = 0; kernel < report.kernels.size(); ++kernel) {
    std::vector<std::string> pieces;
    for (const study::Piece& piece : report.pieces) {
      if (piece.kernel == kernel) {
        pieces.push_back(report.text_of(piece));
      }
    }
    lines.emplace_back("kernel", fmt::format("{} for {}: {}", kernel + 1, join(pieces, ", "),
                                             report.kernels[kernel].config));
  }
  for (const std::string& rejection : report.rejected) {
    lines.emplace_back("dropped", rejection);
  }
  return lines;
}

void print_points(store::Library& library, const store::Study& study) {
  const study::RangeReport report = study::range_report_of(library, study.id);
  Table table({"sizes", ">kernel", ">time", study.flops ? ">GFLOPS" : ">GiB/s", ">one size", ">loss",
               ">vendor", ">tuned in study"});
  const auto time_or_blank = [](const std::optional<double>& time_s) {
    return time_s ? format_time(*time_s) : "";
  };
  for (const study::SizePoint& point : report.points) {
    const auto own = point.is_tuned ? study::study_of_size(library, study, point.sizes) : std::nullopt;
    table.add({sizes_text(report.sizes, point.sizes),
               point.time_s ? std::to_string(study::piece_at(report.pieces, point.sizes).kernel + 1) : "",
               time_or_blank(point.time_s),
               point.time_s ? format_number(point.speed(study, *point.time_s)) : "",
               time_or_blank(point.single_s),
               point.loss() ? fmt::format("{}%", std::lround(100 * *point.loss())) : "",
               time_or_blank(point.vendor_s), own ? std::to_string(own->id) : ""});
  }
  table.print();
}

} // namespace ridgeline::cli
