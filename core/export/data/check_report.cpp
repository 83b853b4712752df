#include "core/export/data/check_report.h"

#include "core/base/text.h"
#include "core/export/data/json_values.h"
#include "core/export/markup.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::exporting {
namespace {

using results::Checked;
using results::Verdict;

std::int64_t count_of(const std::vector<Checked>& checks, Verdict verdict) {
  return std::ranges::count(checks, verdict, &Checked::verdict);
}

std::string place_of(const store::Study& study) {
  return study.target.gpu ? study.device
                          : fmt::format("{} x{} {}", study.device, study.target.threads, study.target.isa);
}

std::string first_line(const Checked& checked) {
  return split(checked.message, '\n').front() + (checked.change.empty() ? "" : "; " + checked.change);
}

} // namespace

std::string check_tally(const std::vector<Checked>& checks) {
  std::vector<std::string> parts;
  for (const Verdict verdict : {Verdict::ok, Verdict::slower, Verdict::failed, Verdict::skipped}) {
    if (const std::int64_t count = count_of(checks, verdict); count > 0 || verdict == Verdict::ok) {
      parts.push_back(fmt::format("{} {}", count, to_string(verdict)));
    }
  }
  return join(parts, ", ");
}

std::string junit_xml(const std::vector<Checked>& checks) {
  std::string cases;
  double wall_s = 0;
  for (const Checked& checked : checks) {
    wall_s += checked.wall_s;
    const std::string message = xml_text(first_line(checked));
    cases += fmt::format(
        "    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">{}</testcase>\n",
        xml_text(place_of(checked.study)), xml_text(checked.study.task), checked.wall_s,
        checked.is_alarm()                    ? fmt::format(R"(<failure type="{}" message="{}">{}</failure>)",
                                                            to_string(checked.verdict), message, xml_text(checked.message))
        : checked.verdict == Verdict::skipped ? fmt::format(R"(<skipped message="{}"/>)", message)
                                              : fmt::format("<system-out>{}</system-out>", message));
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"ridgeline check\" "
      "tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\" time=\"{:.3f}\">\n{}  "
      "</testsuite>\n</testsuites>\n",
      checks.size(), std::ranges::count_if(checks, &Checked::is_alarm), count_of(checks, Verdict::skipped),
      wall_s, cases);
}

std::string check_markdown(const std::vector<Checked>& checks, double tolerance) {
  std::string text = fmt::format(
      "### Ridgeline check: {}\n\nEach kernel is timed in turn with its stored build, and may take "
      "{:g}% longer.\n\n| Result | Study | Task | Device | Detail |\n|---|--:|---|---|---|\n",
      check_tally(checks), 100 * tolerance);
  for (const Checked& checked : checks) {
    text += fmt::format("| {0}{1}{0} | {2} | {3} | {4} | {5} |\n", checked.is_alarm() ? "**" : "",
                        to_string(checked.verdict), checked.study.id, markdown_text(checked.study.title),
                        markdown_text(place_of(checked.study)), markdown_text(first_line(checked)));
  }
  return text;
}

std::string check_json(const std::vector<Checked>& checks, double tolerance) {
  Json json{{"tolerance_percent", 100 * tolerance}, {"checks", Json::array()}};
  for (const Checked& checked : checks) {
    json["checks"].push_back({{"study", checked.study.id},
                              {"task", checked.study.task},
                              {"device", checked.study.device},
                              {"verdict", to_string(checked.verdict)},
                              {"ratio", or_null(checked.ratio)},
                              {"ratios", checked.ratios},
                              {"message", checked.message},
                              {"change", checked.change}});
  }
  return dump(json);
}

} // namespace ridgeline::exporting
