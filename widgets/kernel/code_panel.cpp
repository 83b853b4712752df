#include "widgets/kernel/code_panel.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/explain/words.h"
#include "core/task/task.h"
#include "core/task/user_kernel/kernel.h"
#include "widgets/kernel/kernel_state.h"
#include "widgets/kernel/listing_box.h"
#include "widgets/kernel/loop_chart.h"
#include "widgets/source/source_box.h"
#include "widgets/state/selection.h"
#include "widgets/state/study_facts.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/inline_choice.h"

#include <fmt/core.h>

#include <QTabBar>

#include "core/compiler/lower/passes_text.h"
#include <algorithm>

namespace ridgeline::widgets {
namespace {

const std::map<std::string, QString> kind_titles{
    {"log", "Log"}, {"loops", "Loops"},  {"passes", "Passes"}, {"source", "Source"},
    {"ir", "IR"},   {"asm", "Assembly"}, {"ptx", "PTX"},       {"inner", "Inner loop"}};

// "scale<4> with TILE=8 PAD=1"
std::string describe_build(const SourceKernel& kernel, const Config& config) {
  std::string text = name_of(kernel, kernel.call, config);
  const char* lead = " with ";
  for (const auto& [name, value] : macros_of(kernel, config)) {
    text += std::exchange(lead, " ") + name + "=" + value;
  }
  return text;
}

// "mr 6 → 8, nv 4 → 3"
std::string describe_changes(const std::vector<Knob>& knobs, const Config& before, const Config& after) {
  constexpr std::size_t max_named = 6;
  std::vector<std::string> changes;
  for (std::size_t i = 0; i < knobs.size(); ++i) {
    if (before[i] != after[i]) {
      changes.push_back(fmt::format("{}\u00a0{}\u00a0→\u00a0{}", knobs[i].name,
                                    to_string(knobs[i].values[before[i]]),
                                    to_string(knobs[i].values[after[i]])));
    }
  }
  if (const std::size_t count = changes.size(); count > max_named + 1) {
    changes.resize(max_named);
    changes.push_back(fmt::format("and {} more", count - max_named));
  }
  return join(changes, ", ");
}

} // namespace

CodePanel::CodePanel(const Selection& selection, KernelState& state)
    : selection_(selection), state_(state), tabs_(new QTabBar),
      against_(make_edit("Diff with trial", {}, "Diff with #")), hot_loop_(new InlineChoice("Hot loop")),
      pass_(new InlineChoice("Pass")), remark_(make_paragraph({}, Text::caption)), loop_(new LoopChart),
      source_(new SourceBox("Kernel source")), listing_(new ListingBox("Kernel code")) {
  setProperty("role", "panel");
  tabs_->setAccessibleName("Kinds of code");
  tabs_->setProperty("role", "close");
  tabs_->setDrawBase(false);
  tabs_->setExpanding(false);
  against_->setFixedWidth(88);
  against_->setToolTip("Another trial's number, or “best”, to see how this trial's code differs from it");
  hot_loop_->setToolTip("The hot loops, each with its estimated share of the trial's time");
  pass_->setToolTip("The compiler's passes, in the order that they run");
  remark_->setAccessibleName("About the source");
  QHBoxLayout* top = make_row(nullptr, 0, 4);
  top->setContentsMargins(4, 0, 0, 0);
  top->addWidget(tabs_, 1);
  top->addWidget(against_);
  remark_->setContentsMargins(8, 0, 8, 0);
  QVBoxLayout* column = make_column(this, 8, 8);
  column->addLayout(top);
  QHBoxLayout* choice = make_row(nullptr, 0, 0);
  choice->setContentsMargins(4, 0, 0, 0);
  choice->addWidget(hot_loop_);
  choice->addWidget(pass_);
  choice->addStretch();
  column->addLayout(choice);
  column->addWidget(remark_);
  column->addWidget(loop_);
  column->addWidget(source_, 1);
  column->addWidget(listing_, 1);

  connect(tabs_, &QTabBar::currentChanged, this, [this](int tab) {
    wanted_ = kinds_.at(tab);
    refresh();
  });
  connect(hot_loop_, &QComboBox::currentIndexChanged, this, &CodePanel::refresh);
  connect(pass_, &QComboBox::currentIndexChanged, this, &CodePanel::refresh);
  connect(against_, &QLineEdit::textChanged, this, &CodePanel::refresh);
  connect(&selection, &Selection::replaced, against_, &QLineEdit::clear);
}

LoopChart* CodePanel::loop_chart() const {
  return loop_->isVisible() ? loop_ : nullptr;
}

std::vector<std::string> CodePanel::kinds() const {
  std::vector<std::string> found;
  if (const analysis::Explanation* explanation = state_.explanation()) {
    for (const analysis::Listing& listing : explanation->code.listings) {
      found.push_back(listing.kind);
    }
    if (!explanation->trial.log.empty()) {
      // A user's source has the log's messages at their lines, so it still comes first.
      found.insert(state_.static_analysis()->task().kernel() ? found.end() : found.begin(), "log");
    }
  } else if (state_.static_analysis() != nullptr && state_.static_analysis()->task().kernel()) {
    found.emplace_back("source");
  }
  return found;
}

std::string CodePanel::choose_kind() {
  const QSignalBlocker quiet(tabs_);
  if (std::vector<std::string> now = kinds(); now != kinds_) {
    kinds_ = std::move(now);
    while (tabs_->count() > 0) {
      tabs_->removeTab(0);
    }
    for (const std::string& kind : kinds_) {
      tabs_->addTab(kind_titles.at(kind));
    }
  }
  if (kinds_.empty()) {
    return {};
  }
  const auto wanted = std::ranges::find(kinds_, wanted_);
  tabs_->setCurrentIndex(wanted == kinds_.end() ? 0 : static_cast<int>(wanted - kinds_.begin()));
  return kinds_[tabs_->currentIndex()];
}

void CodePanel::refresh() {
  const std::string kind = choose_kind();
  const bool is_own = kind == "source" && state_.static_analysis()->task().kernel();
  const bool can_diff = !kind.empty() && kind != "log" && !is_own;
  const bool diffs = can_diff && !against_->text().trimmed().isEmpty();
  if (!diffs) {
    state_.compare(0, {});
  }
  const Remark remark = is_own             ? show_own_source()
                        : diffs            ? show_diff(kind)
                        : kind == "inner"  ? show_hot_loop()
                        : kind == "passes" ? show_pass()
                                           : show_listing(kind);
  against_->setVisible(can_diff);
  set_tone(against_, diffs && remark.is_bad ? Tone::bad : Tone::plain);
  source_->setVisible(is_own);
  listing_->setVisible(!is_own);
  loop_->setVisible(kind == "inner" && !diffs);
  hot_loop_->setVisible(kind == "inner" && !diffs && state_.explanation()->code.loops.size() > 1);
  pass_->setVisible(kind == "passes" && !diffs);
  show_text(remark_, qs(remark.text));
  set_tone(remark_, remark.is_bad ? Tone::bad : Tone::muted);
}

CodePanel::Remark CodePanel::show_own_source() {
  const store::Study& study = selection_.study();
  const SourceKernel& kernel = *state_.static_analysis()->task().kernel();
  const Trial* trial = selection_.picked();
  const std::string log = (trial != nullptr ? trial->log + "\n" : "") +
                          (study.state == store::State::failed ? study.message : "");
  source_->show_source(kernel.source, notes_in(log, kernel.path), kernel.call.line);
  if (is_stored(study) && kernel.fingerprint != study.fingerprint) {
    return {"The file has changed since this study, so its messages may be at other lines.", true};
  }
  const bool fits = trial != nullptr && kernel.space.knobs() == study.knobs;
  return {describe_build(kernel, fits ? trial->config : kernel.usual)};
}

CodePanel::Remark CodePanel::show_diff(const std::string& kind) {
  const store::Study& study = selection_.study();
  const QString typed = against_->text().trimmed().remove('#').remove(',');
  const Trial* other = selection_.trial(study.best && QString("best").startsWith(typed, Qt::CaseInsensitive)
                                            ? study.best->trial
                                            : typed.toLongLong());
  const Trial& own = state_.explanation()->trial;
  state_.compare(other != nullptr ? other->number : 0, kind);
  const KernelState::Diff& diff = state_.diff();
  listing_->show_listing(diff.text.value_or(""), ListingBox::Style::diff);
  if (other == nullptr) {
    return {fmt::format("Give a trial's number, from 1 to {}, or “best”.", study.trials), true};
  }
  if (!diff.trouble.empty()) {
    return {sentence(diff.trouble).toStdString(), true};
  }
  if (other->number == own.number) {
    return {"That is the selected trial. Select another to see how it differs."};
  }
  return {fmt::format("From trial {} (−) to {} (+): {}.{}", other->number, own.number,
                      describe_changes(study.knobs, other->config, own.config),
                      diff.text == "" ? " This code is the same in both." : "")};
}

CodePanel::Remark CodePanel::show_hot_loop() {
  const analysis::Explanation& explanation = *state_.explanation();
  const QSignalBlocker quiet(hot_loop_);
  // The choice stays with its loop from one trial to the next.
  const QVariant chosen = hot_loop_->currentIndex() > 0 ? hot_loop_->currentData() : QVariant();
  QStringList titles;
  for (const analysis::KernelLoop& loop : explanation.hot_loops) {
    const double share = loop.time_s > 0 ? loop.time_s / explanation.trial.time_s : 0;
    titles << qs("Loop " + loop.place + (share > 0 ? fmt::format(": {:.0f}%", 100 * share) : ""));
  }
  // Its list may be open, so it is left alone unless it has changed.
  if (std::exchange(hot_loop_titles_, titles) != titles) {
    hot_loop_->clear();
    for (int i = 0; i < titles.size(); ++i) {
      hot_loop_->addItem(titles[i], qs(explanation.hot_loops[i].place));
    }
    hot_loop_->setCurrentIndex(std::max(hot_loop_->findData(chosen), 0));
  }
  hot_loop_->updateGeometry();
  const codegen::InnerLoop& loop = explanation.hot_loops.at(hot_loop_->currentIndex()).code;
  listing_->show_listing(analysis::marked_text(loop), ListingBox::Style::loop);
  loop_->show_loop(loop);
  return {
      fmt::format("{} cycles an iteration, of which its arithmetic needs {}, as LLVM MCA estimates for {}. "
                  "Accumulators: {}. Spills: {}.",
                  format_number(loop.cycles), format_number(loop.arithmetic_cycles), loop.cpu_name,
                  loop.accumulators, analysis::describe_spills(loop))};
}

CodePanel::Remark CodePanel::show_pass() {
  const std::vector<lower::PassText> passes = lower::split_passes(*state_.explanation()->code.find("passes"));
  const QSignalBlocker quiet(pass_);
  QStringList titles;
  for (const lower::PassText& pass : passes) {
    titles << qs("After " + pass.name);
  }
  if (std::exchange(pass_titles_, titles) != titles) {
    pass_->clear();
    pass_->addItems(titles);
  }
  pass_->updateGeometry();
  const lower::PassText& pass = passes.at(pass_->currentIndex());
  listing_->show_listing(pass.text, ListingBox::Style::code);
  return {fmt::format("Pass {} of {}.{}", pass_->currentIndex() + 1, passes.size(),
                      pass.has_changed ? "" : " It changed nothing in this kernel.")};
}

CodePanel::Remark CodePanel::show_listing(const std::string& kind) {
  using Style = ListingBox::Style;
  const analysis::Explanation* explanation = state_.explanation();
  if (explanation == nullptr) {
    listing_->show_listing("", Style::plain);
    return {sentence(state_.trouble()).toStdString()};
  }
  const analysis::KernelCode& code = explanation->code;
  const std::string* text = kind == "log" ? &explanation->trial.log : code.find(kind);
  listing_->show_listing(text != nullptr ? *text : "", kind == "log" ? Style::plain : Style::code);
  return {code.gaps.empty() ? "" : sentence(code.gaps.front()).toStdString()};
}

} // namespace ridgeline::widgets
