#include "app/cli/manual/completions.h"

#include "app/cli/manual/help.h"
#include "core/base/text.h"
#include "core/task/operators/catalogue.h"
#include "core/tuner/search/strategies.h"

#include <fmt/core.h>

namespace ridgeline::cli {
namespace {

using Words = std::vector<std::string>;

// The choices in "light|dark", or at the start of "train|test STUDY".
Words choices_in(const std::string& form) {
  const std::string first = form.substr(0, form.find(' '));
  return first.find('|') == std::string::npos ? Words() : split(first, '|');
}

Words first_words(const Command& command) {
  Words words = choices_in(command.words);
  if (command.words.find("TASK") != std::string::npos) {
    for (const Operator& op : catalogue()) {
      words.push_back(op.name);
    }
  }
  return words;
}

Words values_of(const Option& option) {
  if (option.name == "--device") {
    return {"cpu", "cuda", "opencl"};
  }
  Words values = choices_in(option.value);
  if (option.name == "--strategy") {
    for (const search::StrategyEntry& entry : search::strategies()) {
      values.emplace_back(entry.name);
    }
  }
  return values;
}

// For the specifications that zsh's _arguments reads.
std::string zsh_literal(const std::string& text) {
  std::string result;
  for (const char c : text) {
    result += std::string_view("[]:\\$`").find(c) == std::string_view::npos ? "" : "\\";
    result += c;
  }
  return result;
}

std::string zsh_specifications(const Command& command) {
  Words lines;
  for (const Option& option : options_of(command)) {
    const Words values = values_of(option);
    const std::string value = option.value.empty()
                                  ? ""
                                  : fmt::format(":{}:{}", zsh_literal(option.value),
                                                values.empty() ? "_files" : "(" + join(values, " ") + ")");
    for (const std::string& name : {option.name, option.letter}) {
      if (!name.empty()) {
        lines.push_back(shell_quote(fmt::format("*{}[{}]{}", name, zsh_literal(option.help), value)));
      }
    }
  }
  if (const Words first = first_words(command); !first.empty()) {
    lines.push_back(shell_quote(fmt::format("1: :{{compadd {}; _files}}", join(first, " "))));
  }
  if (!command.words.empty()) {
    lines.emplace_back("'*:file:_files'");
  }
  return join(lines, " \\\n      ");
}

} // namespace

std::string bash_completion() {
  Words names;
  std::string cases;
  for (const Command& command : commands()) {
    names.push_back(command.name);
    Words options;
    for (const Option& option : options_of(command)) {
      options.push_back(option.name);
      if (!option.value.empty()) {
        cases += fmt::format("    '{} {}') offers={} ;;\n", command.name, option.name,
                             shell_quote(join(values_of(option), " ")));
      }
    }
    cases += fmt::format("    '{} '*) options={} first={} ;;\n", command.name,
                         shell_quote(join(options, " ")), shell_quote(join(first_words(command), " ")));
  }
  return fmt::format(R"sh(# Bash completion for ridgeline, written by `ridgeline manual`.
_ridgeline() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} at=1 offers= options= first=
  while ((at < COMP_CWORD)) && [[ ${{COMP_WORDS[at]}} == --db || ${{COMP_WORDS[at]}} == --json ]]; do
    [[ ${{COMP_WORDS[at]}} == --db ]] && ((++at))
    ((++at))
  done
  ((at == COMP_CWORD)) && offers='{}' options='--db --json --help --version'
  ((at < COMP_CWORD)) && case "${{COMP_WORDS[at]}} $previous" in
{}  esac
  ((at + 1 == COMP_CWORD)) && offers=$first
  [[ $word == -* ]] && offers=$options
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$word")
}}
complete -o default -F _ridgeline ridgeline
)sh",
                     join(names, " "), cases);
}

std::string zsh_completion() {
  std::string names;
  std::string cases;
  for (const Command& command : commands()) {
    names += "  " + shell_quote(command.name + ":" + command.summary) + "\n";
    cases += fmt::format("  {})\n    _arguments -S {} ;;\n", command.name, zsh_specifications(command));
  }
  return fmt::format(R"sh(#compdef ridgeline
# Written by `ridgeline manual`.
local curcontext=$curcontext state line
local -a subcommands=(
{})
_arguments -C '--db[The library]:FILE:_files' '--json[Print one JSON value]' '(- *)--help' '(- *)--version' \
  '1: :->command' '*:: :->rest' && return
[[ $state == command ]] && {{ _describe command subcommands; return }}
case $words[1] in
{}esac
)sh",
                     names, cases);
}

} // namespace ridgeline::cli
