#include "widgets/space/space_view.h"

#include "widgets/chart/chart_panel.h"
#include "widgets/space/effect_chart.h"
#include "widgets/space/error_chart.h"
#include "widgets/space/heatmap_chart.h"
#include "widgets/space/histogram_chart.h"
#include "widgets/space/importance_chart.h"
#include "widgets/space/parallel_chart.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/inline_choice.h"

#include <QSettings>

namespace ridgeline::widgets {
namespace {

// Its width then follows its stretch alone, and holds still as its heading changes.
QWidget* stretchy(QWidget* panel) {
  panel->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  panel->setMinimumWidth(150);
  return panel;
}

QLabel* make_title(const QString& text) {
  QLabel* label = make_elided(Text::subheading);
  label->setText(text);
  return label;
}

} // namespace

SpaceView::SpaceView(Workspace& workspace)
    : survey_(workspace), parallel_(new ParallelChart(survey_, workspace.selection())) {
  Selection& selection = workspace.selection();
  QHBoxLayout* top = make_row(nullptr, 0, 8);
  top->addWidget(stretchy(make_parallel_panel(workspace)), 77);
  add_result_panels(*top, workspace);

  QHBoxLayout* bottom = make_row(nullptr, 0, 8);
  bottom->addWidget(stretchy(make_chart_panel(new ImportanceChart(survey_, selection), workspace,
                                              {make_title("Knob importance")})),
                    28);
  bottom->addWidget(stretchy(make_heatmap_panel(workspace)), 44);
  bottom->addWidget(stretchy(make_chart_panel(new EffectChart(survey_, selection), workspace,
                                              {make_title("Effect:"),
                                               make_knob_choice("Knob whose effect is shown",
                                                                &Subjects::effect, &Survey::choose_effect)})),
                    28);

  QVBoxLayout* column = make_column(this, 0, 8);
  column->addLayout(top, 1);
  column->addLayout(bottom, 1);
  setFocusProxy(parallel_);
}

QWidget* SpaceView::make_parallel_panel(Workspace& workspace) {
  Selection& selection = workspace.selection();
  QList<QWidget*> options{make_label("Keep the fastest", Text::caption, Tone::muted)};
  for (const int percent : fastest_percents) {
    QPushButton* keep = make_button(QString("%1%").arg(percent), Button::quiet);
    keep->setAccessibleName(QString("Keep the fastest %1%").arg(percent));
    keep->setCheckable(true);
    connect(keep, &QPushButton::clicked, this, [&selection, keep, percent](bool on) {
      selection.keep_fastest(on ? percent : 100);
      keep->setChecked(selection.kept_percent() == percent);
    });
    const auto follow = [&selection, keep, percent] {
      keep->setChecked(selection.kept_percent() == percent);
    };
    connect(&survey_, &Survey::sliced, keep, follow);
    options << keep;
  }
  QPushButton* clear = make_button("Clear", Button::quiet);
  clear->setAccessibleName("Clear the filter");
  connect(clear, &QPushButton::clicked, this, [&selection] { selection.set_filter({}); });
  connect(&survey_, &Survey::sliced, clear,
          [&selection, clear] { clear->setEnabled(selection.filter() != Filter()); });
  return make_chart_panel(parallel_, workspace, {make_title("Parallel coordinates")}, options << clear);
}

// Two charts take turns in one place, and the title of each picks between them.
void SpaceView::add_result_panels(QHBoxLayout& row, Workspace& workspace) {
  const QStringList titles{"Histogram", "Speed against error"};
  const std::array<PaintedChart*, 2> charts{new HistogramChart(survey_, workspace.selection()),
                                            new ErrorChart(survey_, workspace.selection())};
  std::array<QComboBox*, 2> choices{};
  std::array<QWidget*, 2> panels{};
  for (const int i : {0, 1}) {
    choices[i] = new InlineChoice("Chart in place of " + titles[i]);
    choices[i]->addItem(titles[i]);
    choices[i]->addItem(titles[1 - i]);
    panels[i] = stretchy(make_chart_panel(charts[i], workspace, {choices[i]}));
    row.addWidget(panels[i], i == 0 ? 24 : 36);
  }
  const auto show_panel = [=](int shown) {
    panels[1 - shown]->hide();
    panels[shown]->setHidden(false);
    choices[1 - shown]->setCurrentIndex(0);
    QSettings().setValue("space/errors", shown == 1);
  };
  for (const int i : {0, 1}) {
    connect(choices[i], &QComboBox::currentIndexChanged, this, [=](int index) {
      if (index == 1) {
        show_panel(1 - i);
        choices[1 - i]->setFocus();
      }
    });
  }
  panels[QSettings().value("space/errors").toBool() ? 0 : 1]->hide();
}

QWidget* SpaceView::make_heatmap_panel(Workspace& workspace) {
  auto* heatmap = new HeatmapChart(survey_, workspace.selection());
  auto* summary = new InlineChoice("What a cell shows, over the other knobs");
  summary->addItems({"Best", "Median"});
  connect(summary, &QComboBox::currentIndexChanged, heatmap, [heatmap](int index) {
    heatmap->set_median(index == 1);
    QSettings().setValue("space/median", index == 1);
  });
  summary->setCurrentIndex(QSettings().value("space/median").toBool() ? 1 : 0);
  return make_chart_panel(
      heatmap, workspace,
      {summary, make_label("→", Text::body, Tone::muted),
       make_knob_choice("Knob across the heatmap", &Subjects::across, &Survey::choose_across),
       make_label("↑", Text::body, Tone::muted),
       make_knob_choice("Knob up the heatmap", &Subjects::up, &Survey::choose_up)});
}

QComboBox* SpaceView::make_knob_choice(const QString& name, std::size_t Subjects::* subject,
                                       void (Survey::*choose)(std::size_t)) {
  auto* choice = new InlineChoice(name);
  connect(choice, &QComboBox::activated, this,
          [this, choose](int index) { (survey_.*choose)(survey_.slices().axes.at(index)); });
  connect(&survey_, &Survey::sliced, choice, [this, choice, subject] {
    // Between two studies there are no axes, so the names never outlast their study.
    const Slices& slices = survey_.slices();
    if (choice->count() != std::ssize(slices.axes)) {
      choice->clear();
      for (const std::size_t knob : slices.axes) {
        choice->addItem(qs(slices.columns->knobs[knob].name));
      }
    }
    const auto index = std::ranges::find(slices.axes, slices.subjects.*subject) - slices.axes.begin();
    if (index != choice->currentIndex()) {
      choice->setCurrentIndex(static_cast<int>(index));
    }
  });
  return choice;
}

Chart* SpaceView::chart() {
  auto* focused = dynamic_cast<PaintedChart*>(focusWidget());
  return focused != nullptr ? focused : parallel_;
}

void SpaceView::showEvent(QShowEvent*) {
  survey_.set_active(true);
}

void SpaceView::hideEvent(QHideEvent*) {
  survey_.set_active(false);
}

} // namespace ridgeline::widgets
