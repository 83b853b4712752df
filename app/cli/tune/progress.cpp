#include "app/cli/tune/progress.h"

#include "app/cli/describe.h"
#include "app/cli/output.h"
#include "core/base/clock.h"
#include "core/base/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utility>

namespace ridgeline::cli {
namespace {

constexpr double redraw_s = 0.2;
constexpr double line_s = 3;
constexpr const char* clear_line = "\r\033[K";

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

int terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string figures(const store::Study& study) {
  std::string text = fmt::format("{}  {}", format_clock(study.wall_s), counted(study.trials, "trial"));
  if (study.ok < study.trials) {
    text += fmt::format(", {} failed", format_count(study.trials - study.ok));
  }
  if (study.best) {
    const auto gflops = study.gflops(study.best->time_s);
    const auto gib_s = study.gib_s(study.best->time_s);
    text += "  best " + (gflops  ? format_number(*gflops) + " GFLOPS"
                         : gib_s ? format_number(*gib_s) + " GiB/s"
                                 : format_time(study.best->time_s));
    if (const std::string ratio = against_vendor(study); !ratio.empty()) {
      text += ", " + ratio;
    }
  }
  return text + (study.is_busy ? "  (the machine is too busy to measure well)" : "");
}

std::string repeated(std::string_view piece, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) {
    text += piece;
  }
  return text;
}

bool is_terminal() {
  return isatty(STDERR_FILENO) != 0 && variable("TERM") != "dumb";
}

std::string with_percent(std::optional<double> share, const std::string& text) {
  return (share ? fmt::format("{:3.0f}%  ", 100 * *share) : "") + text;
}

// A line that wraps cannot be redrawn, so the bar gives way first, and then the text is cut.
std::string bar_line(std::optional<double> share, const std::string& text) {
  const int columns = terminal_columns() - 1;
  const int width = std::clamp(columns - 64, 0, 30);
  const bool colour = variable("NO_COLOR").empty();
  std::string bar;
  if (share && width > 0) {
    const int filled = static_cast<int>(*share * width);
    bar = fmt::format("{}{}{}{} ", colour ? "\033[36m" : "", repeated("█", filled), colour ? "\033[0m" : "",
                      repeated("░", width - filled));
  }
  return fmt::format("{}{}{:.{}}", clear_line, bar, with_percent(share, text),
                     bar.empty() ? columns : columns - width - 1);
}

// Of the limit that is nearest, counted from what a resumed study had spent.
std::optional<double> share_done(const store::Budget& budget, const Spent& before, const Spent& now) {
  if (!budget.trials && !budget.time_s) {
    return std::nullopt;
  }
  const auto share = [](double done, double all) { return done < all ? done / all : 1; };
  return std::max(budget.trials ? share(static_cast<double>(now.trials - before.trials),
                                        static_cast<double>(*budget.trials - before.trials))
                                : 0,
                  budget.time_s ? share(now.wall_s - before.wall_s, *budget.time_s - before.wall_s) : 0);
}

} // namespace

Progress::Progress() : terminal_(is_terminal()) {}

Progress::~Progress() {
  if (drawn_) {
    tell(clear_line);
  }
}

void Progress::start(const store::Study& study) {
  before_ = {study.trials, study.wall_s};
  tell(fmt::format("{} study {}: {}; {}{} configs\n", study.trials > 0 ? "Resuming" : "Tuning", study.id,
                   subject(study), study.space_size.exact ? "" : "about ",
                   study.space_size.exact ? format_count(static_cast<std::int64_t>(study.space_size.count))
                                          : format_number(study.space_size.count)));
}

void Progress::update(const store::Study& study) {
  if (now_s() < next_s_) {
    return;
  }
  next_s_ = now_s() + (terminal_ ? redraw_s : line_s);
  const auto share = share_done(study.budget, before_, {study.trials, study.wall_s});
  tell(terminal_ ? bar_line(share, figures(study)) : with_percent(share, figures(study)) + "\n");
  drawn_ = terminal_;
}

NetworkProgress::NetworkProgress() : terminal_(is_terminal()) {}

NetworkProgress::~NetworkProgress() {
  erase();
}

void NetworkProgress::erase() {
  if (std::exchange(drawn_, false)) {
    tell(fmt::format("{0}\033[A{0}", clear_line));
  }
}

void NetworkProgress::start(const store::Study& study, const network::LayerReport& layer_report) {
  before_ = {layer_report.layer_trials, study.wall_s};
  tell(fmt::format("{} study {}: {}; {}\n", layer_report.layer_trials > 0 ? "Resuming" : "Tuning", study.id,
                   subject(study), counted(std::ssize(layer_report.rows), "layer")));
  if (!layer_report.unsupported.empty()) {
    complain(layer_report.unsupported + ". The other layers are tuned");
  }
}

void NetworkProgress::warn(const std::string& text) {
  erase();
  complain(text);
}

void NetworkProgress::update(const store::Study& whole, const network::LayerReport& layer_report,
                             const store::Study& task, double share) {
  if (now_s() < next_s_) {
    return;
  }
  next_s_ = now_s() + (terminal_ ? redraw_s : line_s);
  const auto done = share_done(whole.budget, before_, {layer_report.layer_trials, whole.wall_s});
  std::string all = format_clock(whole.wall_s);
  if (done && *done > 0) {
    all += ", " + format_clock((whole.wall_s - before_.wall_s) * (1 - *done) / *done) + " left";
  }
  if (whole.best) {
    all += fmt::format("  {} {}", layer_report.is_estimated ? "estimated" : "latency",
                       format_time(whole.best->time_s));
  }
  const std::string one = printable(task.title) + "  " + figures(task);
  erase();
  tell(terminal_ ? bar_line(done, all) + "\n" + bar_line(share, one)
                 : with_percent(done, all) + "  |  " + one + "\n");
  drawn_ = terminal_;
}

} // namespace ridgeline::cli
