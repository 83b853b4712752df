// The `ridgeline` program: runs one command, and turns whatever it throws into a message and an exit status.
#include "app/cli/output.h"
#include "app/cli/parser.h"
#include "app/cli/system/fleet.h"
#include "core/base/error.h"

#include <fmt/core.h>

#include <algorithm>

namespace {

using namespace ridgeline;

int run(std::vector<std::string> words) {
  const cli::Invocation invocation = cli::parse_command_line(std::move(words));
  cli::print(invocation.reply);
  cli::use_fleet(invocation.arguments);
  const int status =
      invocation.command != nullptr ? invocation.command->run(invocation.arguments) : cli::exit_done;
  cli::flush_results();
  return status;
}

void show_place(const Place& place) {
  std::string line = place.line;
  std::ranges::replace(line, '\t', ' ');
  cli::tell(
      fmt::format("  {}\n  {:>{}}\n", cli::printable(line), '^', std::max<std::size_t>(place.column, 1)));
}

} // namespace

int main(int argc, char** argv) {
  try {
    return run({argv + 1, argv + argc});
  } catch (const InputError& error) {
    cli::complain(error.what());
    if (error.place()) {
      show_place(*error.place());
    }
    return cli::exit_bad_input;
  } catch (const std::bad_alloc&) {
    cli::complain("out of memory");
  } catch (const std::exception& error) {
    cli::complain(error.what());
  }
  return cli::exit_failed;
}
