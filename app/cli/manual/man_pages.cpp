#include "app/cli/manual/man_pages.h"

#include "app/cli/manual/help.h"
#include "core/base/text.h"
#include "core/base/version.h"

#include <fmt/core.h>

namespace ridgeline::cli {
namespace {

// Text that roff prints as it is, with ASCII hyphens and quotes, so that it can be pasted into a shell.
std::string literal(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (c == '.' && (result.empty() || result.back() == '\n')) {
      result += "\\&";
    }
    result += c == '\\'   ? "\\e"
              : c == '-'  ? "\\-"
              : c == '\'' ? "\\(aq"
              : c == '`'  ? "\\(ga"
              : c == '^'  ? "\\(ha"
              : c == '~'  ? "\\(ti"
                          : std::string(1, c);
  }
  return result;
}

std::string opening(const std::string& name, const std::string& summary, const std::string& usage) {
  return fmt::format(".TH {} 1 \"\" \"Ridgeline {}\" \"Ridgeline's manual\"\n.nh\n.ad l\n"
                     ".SH NAME\n{} \\- {}\n.SH SYNOPSIS\n{}\n",
                     literal(name), version(), literal(name), literal(summary), literal(usage));
}

std::string item(const std::string& term, const std::string& meaning) {
  return fmt::format(".TP\n\\fB{}\\fR\n{}\n", literal(term), literal(meaning));
}

} // namespace

std::string program_man_page() {
  std::string text =
      opening("ridgeline", "tune compute kernels on your own hardware, and see why they are fast",
              "ridgeline [--db FILE] [--json] COMMAND ...");
  text += ".SH DESCRIPTION\nGive it a tensor operator, an index expression, a network or your own CUDA, "
          "OpenCL or C "
          "kernel.\nIt builds configs, checks and times them, and exports the best.\n.SH COMMANDS\n";
  for (const Command& command : commands()) {
    text += fmt::format(".TP\n\\fBridgeline\\-{}\\fR(1)\n{}\n", command.name, literal(command.summary));
  }
  return text + ".SH EXIT STATUS\n" + item("0", "Done") + item("1", "The work failed") +
         item("2", "Bad usage or input") + item("130", "Interrupted, with every finished trial saved") +
         ".SH FILES\n" +
         item("~/.local/share/ridgeline/library.db",
              "The library of studies, unless --db or $RIDGELINE_DB names another") +
         item("share/doc/ridgeline/README.md",
              "The manual's first page, under the prefix that it is installed in");
}

std::string command_man_page(const Command& command) {
  std::string text =
      opening("ridgeline-" + command.name, command.summary, usage_of(command)) + ".SH OPTIONS\n";
  for (const Option& option : options_of(command)) {
    text += item(form_of(option), option.help);
  }
  if (!command.notes.empty()) {
    text += ".SH NOTES\n" + literal(trim(command.notes)) + "\n";
  }
  text += ".SH EXAMPLES\n";
  for (const std::string& example : command.examples) {
    text += ".HP\nridgeline " + literal(example) + "\n";
  }
  return text + ".SH SEE ALSO\n.BR ridgeline (1)\n";
}

} // namespace ridgeline::cli
