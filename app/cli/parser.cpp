#include "app/cli/parser.h"

#include "app/cli/manual/help.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/version.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/core.h>

namespace ridgeline::cli {
namespace {

bool asks_for_help(const std::string& word) {
  return word == "--help" || word == "-h";
}

// Options that every command takes may come before it.
std::size_t command_position(const std::vector<std::string>& words) {
  std::size_t at = 0;
  while (at < words.size() &&
         (words[at] == "--json" || words[at] == "--db" || words[at].starts_with("--db="))) {
    at += words[at] == "--db" ? 2 : 1;
  }
  return at;
}

const Command& find_command(const std::string& name) {
  if (name.starts_with('-')) {
    throw InputError(unknown_name("option", name, {"--db", "--json", "--help", "--version"}) +
                     ". Others go after the command");
  }
  std::vector<std::string> known;
  for (const Command& command : commands()) {
    if (command.name == name) {
      return command;
    }
    known.push_back(command.name);
  }
  throw InputError(unknown_name("command", name, known));
}

void add_word(const Command& command, Arguments& arguments, const std::string& word) {
  if (command.words.empty()) {
    throw InputError(
        fmt::format("`ridgeline {}` takes only options, but was given '{}'", command.name, word));
  }
  arguments.words.push_back(word);
}

Arguments read_arguments(const Command& command, const std::vector<std::string>& words) {
  CLI::App parser;
  parser.set_help_flag();
  parser.allow_extras();
  std::vector<std::string> known;
  for (const Option& option : options_of(command)) {
    const std::string names = option.letter.empty() ? option.name : option.letter + "," + option.name;
    if (option.value.empty()) {
      parser.add_flag(names)->disable_flag_override();
    } else {
      parser.add_option(names)->type_name(option.value)->take_all();
    }
    known.push_back(option.name);
  }
  try {
    parser.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    // Only the last word can lack its value, since an option takes whatever word follows it.
    const std::string last = words.back().substr(0, words.back().find_last_not_of('=') + 1);
    for (const Option& option : options_of(command)) {
      if (!option.value.empty() && !last.empty() && (last == option.name || last == option.letter)) {
        throw InputError(fmt::format("{0} needs a value: {0} {1}", last, option.value));
      }
    }
    throw InputError(fmt::format("{}; see `ridgeline {} --help`", error.what(), command.name));
  }

  Arguments arguments;
  for (const Option& option : options_of(command)) {
    if (const CLI::Option* given = parser.get_option(option.name); given->count() > 0) {
      arguments.uses[option.name] = given->results();
      // As in most programs the last use wins, so a script can override what an alias gave.
      arguments.options[option.name] = option.value.empty() ? "" : given->results().back();
    }
  }
  for (const std::string& word : parser.remaining()) {
    if (word.size() > 1 && word.starts_with('-') && !parse_integer(word)) {
      throw InputError(unknown_name("option", word.substr(0, word.find('=')), known));
    }
    add_word(command, arguments, word);
  }
  return arguments;
}

} // namespace

Invocation parse_command_line(std::vector<std::string> words) {
  const std::size_t at = command_position(words);
  if (at >= words.size()) {
    throw InputError(
        "name a command, such as: ridgeline tune matmul m=512 n=512 k=512; `ridgeline --help` lists "
        "them");
  }
  const std::string name = words[at];
  words.erase(words.begin() + static_cast<std::ptrdiff_t>(at));
  if (name == "--version") {
    return {.reply = fmt::format("ridgeline {}\n", version())};
  }
  if (name == "help" || asks_for_help(name)) {
    return {.reply = at < words.size() ? command_help(find_command(words[at])) : program_help()};
  }
  const Command& command = find_command(name);
  // What follows "--" is no option of ours, whatever it looks like.
  const auto dashes = std::ranges::find(words, "--");
  if (std::any_of(words.begin(), dashes, asks_for_help)) {
    return {.reply = command_help(command)};
  }
  if (command.forwards) {
    return {.command = &command, .arguments = {.words = words}};
  }
  Invocation invocation{.command = &command, .arguments = read_arguments(command, {words.begin(), dashes})};
  for (auto word = dashes; word != words.end() && ++word != words.end();) {
    add_word(command, invocation.arguments, *word);
  }
  return invocation;
}

} // namespace ridgeline::cli
