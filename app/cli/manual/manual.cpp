// `manual`: writes the man pages and the shells' completions.
#include "app/cli/command.h"
#include "app/cli/json.h"
#include "app/cli/manual/completions.h"
#include "app/cli/manual/man_pages.h"
#include "app/cli/options.h"
#include "app/cli/output.h"
#include "core/base/error.h"
#include "core/base/files/outputs.h"

namespace ridgeline::cli {
namespace {

int run_manual(const Arguments& arguments) {
  const std::string folder = arguments.text("--output").value_or("");
  if (folder.empty()) {
    throw InputError("name the folder to write in, such as: ridgeline manual -o ~/.local/share");
  }
  Outputs outputs(arguments.overwrite());
  const auto write = [&](const std::string& name, const std::string& text) {
    const std::filesystem::path path = std::filesystem::path(folder) / name;
    outputs.make_folder(path.parent_path());
    outputs.add(path).write(text);
  };
  write("bash-completion/completions/ridgeline", bash_completion());
  write("zsh/site-functions/_ridgeline", zsh_completion());
  write("man/man1/ridgeline.1", program_man_page());
  for (const Command& command : commands()) {
    write("man/man1/ridgeline-" + command.name + ".1", command_man_page(command));
  }
  const std::vector<std::filesystem::path> files = outputs.commit();
  if (arguments.json()) {
    print(files_json(files));
    return exit_done;
  }
  for (const std::filesystem::path& file : files) {
    print(printable(file.string()) + "\n");
  }
  return exit_done;
}

} // namespace

Command manual_command() {
  return {.name = "manual",
          .summary = "Write the man pages, and the completions for bash and zsh",
          .options = {{"--output", "DIR", "The folder to put man/, bash-completion/ and zsh/ in", "-o"},
                      force_option()},
          .notes = "The packages and `cmake --install` have them already.\n",
          .examples = {"manual -o ~/.local/share"},
          .run = run_manual};
}

} // namespace ridgeline::cli
