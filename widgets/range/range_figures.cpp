#include "widgets/range/range_figures.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "widgets/chart/chart.h"
#include "widgets/state/study_facts.h"

#include <fmt/format.h>

namespace ridgeline::widgets {
namespace {

// A size that loses more than this is marked.
constexpr double large_loss = 0.15;

std::string kernel_number(const study::RangeReport& report, const study::SizePoint& point) {
  return point.time_s ? std::to_string(study::piece_at(report.pieces, point.sizes).kernel + 1) : "";
}

// How many times as fast as a rival the range's kernel is.
std::string speed_ratio(const study::SizePoint& point, const std::optional<double>& rival_s) {
  return point.time_s && rival_s ? fmt::format("{:.2f}×", *rival_s / *point.time_s) : "";
}

Figure loss_figure(const study::RangeReport& report) {
  const study::SizePoint* worst = report.worst_untuned();
  if (worst == nullptr) {
    return {unknown_figure, "worst untuned loss", "No size that was not tuned has been measured."};
  }
  return {fmt::format("{:.0f}%", 100 * std::max(0.0, worst->loss().value())), "worst untuned loss",
          "At " + sizes_text(report.sizes, worst->sizes) + ", against a kernel built for that size alone."};
}

} // namespace

RangeReading RangeReading::read(store::Library& library, store::StudyId id) {
  RangeReading reading{library.study(id), study::range_report_of(library, id)};
  for (const study::SizePoint& point : reading.report.points) {
    const auto own =
        point.is_tuned ? study::study_of_size(library, reading.study, point.sizes) : std::nullopt;
    reading.size_studies.push_back(own ? own->id : 0);
  }
  return reading;
}

std::string RangeReading::unit() const {
  return study.bytes && !study.flops ? "GiB/s" : "GFLOPS";
}

std::vector<Figure> RangeReading::figures() const {
  const double time_s = study.best ? study.best->time_s : 0;
  const std::optional<double> speed = study.flops ? study.gflops(time_s) : study.gib_s(time_s);
  std::vector<Figure> all{{speed ? format_number(*speed) : unknown_figure, "mean " + unit(),
                           "The geometric mean over the sizes that were measured."}};
  if (study.vendor_ratio()) {
    all.push_back(
        {study.vendor_ratio_text(),
         study.baseline.vendor.find('/') == std::string::npos ? "the speed of " + study.baseline.vendor
                                                              : "the best vendor's speed",
         "In the geometric mean. At each size the fastest vendor library is timed in turn with the kernel."});
  }
  all.push_back(loss_figure(report));
  all.push_back({report.kernels.empty() ? unknown_figure : std::to_string(report.kernels.size()),
                 report.kernels.size() == 1 ? "kernel" : "kernels",
                 "The fewest that serve the whole range."});
  all.push_back(
      {std::to_string(report.tuned.size()), (report.tuned.size() == 1 ? "size tuned, " : "sizes tuned, ") +
                                                count_of(report.size_trials, "trial")});
  // Its budget counts the trials of its tuned sizes.
  store::Study budgeted = study;
  budgeted.trials = report.size_trials;
  all.push_back(clock_figure(budgeted));
  return all;
}

QStringList range_headings() {
  return {"sizes", "tuned in", ">kernel", ">time", ">speed", ">against vendor", ">against one size"};
}

std::vector<RowsModel::Row> RangeReading::rows() const {
  std::vector<RowsModel::Row> all;
  for (const study::SizePoint& point : report.points) {
    const store::StudyId own = size_studies.at(all.size());
    // Until there are kernels for the range, a tuned size shows its own result.
    const std::optional<double> time_s = point.time_s ? point.time_s : point.single_s;
    all.push_back({{sizes_text(report.sizes, point.sizes),
                    own != 0         ? fmt::format("#{}", own)
                    : point.is_tuned ? "a deleted study"
                                     : "",
                    kernel_number(report, point), time_s ? format_time(*time_s) : "",
                    time_s ? format_number(point.speed(study, *time_s)) + " " + unit() : "",
                    speed_ratio(point, point.vendor_s), speed_ratio(point, point.single_s)},
                   point.loss() > large_loss ? Tone::bad : Tone::plain});
  }
  return all;
}

std::string RangeReading::describe(const study::SizePoint& point) const {
  std::vector<std::string> lines{sizes_text(report.sizes, point.sizes) + (point.is_tuned ? ", tuned" : "")};
  for (const auto& [name, time_s] : {std::pair("kernel " + kernel_number(report, point), point.time_s),
                                     {"built for one size", point.single_s},
                                     {point.vendor, point.vendor_s}}) {
    if (time_s) {
      lines.push_back(fmt::format("{}: {} {}, {}", name, format_number(point.speed(study, *time_s)), unit(),
                                  format_time(*time_s)));
    }
  }
  return join(lines, "\n");
}

std::string RangeReading::csv() const {
  const auto number = [](std::optional<double> value) { return value ? fmt::format("{:.6g}", *value) : ""; };
  std::string text;
  for (const tensor::Size& size : report.sizes) {
    text += csv_text(size.name) + ",";
  }
  text += "tuned,kernel,flops,time_s,single_size_time_s,vendor,vendor_time_s\n";
  for (const study::SizePoint& point : report.points) {
    text += fmt::format("{},{:d},{},{},{},{},{},{}\n", fmt::join(point.sizes, ","), point.is_tuned,
                        kernel_number(report, point), point.flops, number(point.time_s),
                        number(point.single_s), csv_text(point.vendor), number(point.vendor_s));
  }
  return text;
}

} // namespace ridgeline::widgets
