#include "widgets/study/headline.h"

#include "core/base/speed_up.h"
#include "core/base/units.h"
#include "core/compiler/rewrite/algorithms.h"
#include "widgets/state/study_facts.h"
#include "widgets/theme/controls.h"

#include <cmath>
#include <fmt/core.h>

namespace ridgeline::widgets {
namespace {

Figure best_of(const store::Study& study) {
  // Another objective has a figure of its own, before this one.
  const store::Study timed{.flops = study.flops, .bytes = study.bytes};
  const Gauge gauge = Gauge::of(timed);
  Figure figure{unknown_figure, (study.objective == "time" ? "best " : "its ") + gauge.name};
  if (const auto& best = study.best) {
    figure.value = gauge.text(gauge.figure(best->time_s));
    if (best->ci_s > 0) {
      figure.caption += fmt::format(" ±{:.1f}%", 100 * best->ci_s / best->time_s);
    }
    figure.help = format_time(best->time_s) + " a call, with its 95% interval. " +
                  (best->raced ? "A final race confirmed it." : "A final race will confirm it.");
  }
  return figure;
}

Figure gain_of(const Trial* start, const Trial* best) {
  std::string text = start != nullptr && start == best ? "1.00×" : "";
  if (start != nullptr && best != nullptr && start != best) {
    // The best's own interval is that of the scale, which a ratio does not share.
    text = speed_up_text(start->cost() / best->cost(), std::exp(start->ci_s / start->time_s));
  }
  return {text.empty() ? unknown_figure : text, "gained by tuning", "The best trial against the first."};
}

std::vector<Figure> recorded_figures(const store::Study& study, std::optional<double> median_s) {
  Figure best = best_of(study);
  best.caption = has_gflops(study) ? "best GFLOPS, recorded" : "best time, recorded";
  best.help = "The file gave this time. Nothing was measured here.";
  const bool whole = is_import(study);
  return {best,
          {study.best && median_s ? format_number(*median_s / study.best->time_s) + "×" : unknown_figure,
           whole ? "the median config" : "the median trial", "How many times as fast the best is."},
          {format_count(study.trials), whole ? "configs"
                                       : is_stored(study)
                                           ? "trials of " + describe_size(study.space_size) + " configs"
                                           : "trials"},
          {format_count(study.trials - study.ok), "failed"}};
}

} // namespace

std::vector<Figure> headline_figures(const store::Study& study, const Context& context) {
  const auto& [median_s, best, start, roof] = context;
  if (study.recorded) {
    return recorded_figures(study, median_s);
  }
  std::vector<Figure> figures{best_of(study)};
  if (const Gauge gauge = Gauge::of(study); !gauge.timed) {
    figures.insert(figures.begin(),
                   {best != nullptr ? gauge.text(gauge.figure(best->cost())) : unknown_figure,
                    "best " + gauge.name, "The objective is " + study.objective + "."});
  } else if (const auto gib_s = study.best ? study.gib_s(study.best->time_s) : std::nullopt;
             gib_s && has_gflops(study)) {
    figures.push_back(
        {format_number(*gib_s), "GiB/s", "The bytes that the description gives, over the time."});
  }
  if (roof) {
    figures.push_back(
        {study.best ? fmt::format("{:.0f}%", 100 * roof->time_s / study.best->time_s) : unknown_figure,
         roof->is_memory() ? "of " + roof->name + " bandwidth" : "of peak", roof->basis});
  }
  if (!study.baseline.vendor.empty()) {
    figures.push_back({study.vendor_ratio() ? study.vendor_ratio_text() : unknown_figure,
                       "the speed of " + study.baseline.vendor,
                       study.vendor_ratio() || !study.best ? "The two are timed in turn."
                                                           : "The machine was too busy to compare them."});
  }
  const std::int64_t failed = study.trials - study.ok;
  if (std::ssize(figures) + 3 <= max_figures) {
    figures.push_back(gain_of(start, best));
  }
  const std::string rate =
      study.trials > 1 && study.wall_s > 0
          ? ", " + format_number(static_cast<double>(study.trials) / study.wall_s) + " a second"
          : "";
  figures.push_back(
      {format_count(study.trials),
       (study.trials == 1 ? "trial" : "trials") +
           (failed > 0 ? ", " + format_count(failed) + " failed" : rate),
       is_stored(study) ? "The space has " + describe_size(study.space_size) + " configs." : ""});
  figures.push_back(clock_figure(study));
  return figures;
}

Figure clock_figure(const store::Study& study) {
  const auto left_s = is_live(study.state) ? time_left_s(study) : std::nullopt;
  return {format_clock(left_s.value_or(study.wall_s)), left_s ? "left" : "spent"};
}

Headline::Headline(int cells) {
  QHBoxLayout* row = make_row(this, 0, 8);
  for (int i = 0; i < cells; ++i) {
    const Cell cell{new QWidget, make_elided(Text::figure, i == 0 ? Tone::accent : Tone::plain),
                    make_elided(Text::caption, Tone::muted)};
    QVBoxLayout* column = make_column(cell.box, 0, 0);
    column->addWidget(cell.value);
    column->addWidget(cell.caption);
    // Equal columns, which hold still as the figures change.
    cell.box->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    row->addWidget(cell.box, 1);
    cells_.push_back(cell);
  }
}

void Headline::show_figures(std::vector<Figure> figures) {
  figures.resize(cells_.size());
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    cells_[i].value->setText(qs(figures[i].value));
    cells_[i].value->setAccessibleDescription(qs(figures[i].caption));
    cells_[i].caption->setText(qs(figures[i].caption));
    cells_[i].box->setToolTip(plain_tip(qs(figures[i].help)));
  }
}

} // namespace ridgeline::widgets
