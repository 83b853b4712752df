// `library`: housekeeping.
#include "app/cli/command.h"
#include "app/cli/describe.h"
#include "app/cli/json.h"
#include "app/cli/network/network.h"
#include "app/cli/options.h"
#include "app/cli/output.h"
#include "app/cli/results/import.h"
#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/network/lower/model_file.h"
#include "core/network/tune/layer_report.h"
#include "core/results/import.h"
#include "core/tuner/study/range/range_report.h"
#include "core/tuner/study/study.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace ridgeline::cli {
namespace {

using Ids = std::vector<store::StudyId>;

std::vector<std::string> words_from(const Arguments& arguments, std::size_t first, const char* example) {
  if (arguments.words.size() <= first) {
    throw InputError(
        fmt::format("`library {}` needs more, such as: ridgeline library {}", arguments.words[0], example));
  }
  return {arguments.words.begin() + static_cast<std::ptrdiff_t>(first), arguments.words.end()};
}

void refuse_words_from(const Arguments& arguments, std::size_t first) {
  if (arguments.words.size() > first) {
    throw InputError(
        fmt::format("`library {}` does not take '{}'", arguments.words[0], arguments.words[first]));
  }
}

int done(const Arguments& arguments, const Ids& ids, const std::string& sentence) {
  print(arguments.json() ? upkeep_json(arguments.words[0], ids) : printable(sentence) + "\n");
  return exit_done;
}

std::string named(const Ids& ids) {
  return ids.empty() ? "no study"
                     : fmt::format("{} {}", ids.size() == 1 ? "study" : "studies", fmt::join(ids, " "));
}

int run_merge(const Arguments& arguments) {
  const std::vector<std::string> files = words_from(arguments, 1, "merge other.db");
  for (const std::string& file : files) {
    if (std::error_code ignored; std::filesystem::exists(file, ignored) && !results::is_database(file)) {
      throw InputError(file + " is not a Ridgeline library; `ridgeline import` reads other tuners' files");
    }
  }
  return import_files(arguments, files);
}

int run_backup(const Arguments& arguments) {
  const std::string path = words_from(arguments, 1, "backup copy.db").front();
  refuse_words_from(arguments, 2);
  arguments.open_library().back_up(path, arguments.has("--force"));
  return done(arguments, {}, path);
}

int run_verify(const Arguments& arguments) {
  refuse_words_from(arguments, 1);
  store::Library library = arguments.open_library();
  std::vector<std::string> faults = library.verify();
  // The store knows a network's table and a range's pieces only as bytes.
  for (const store::Study& study : faults.empty() ? library.outlines() : std::vector<store::Study>()) {
    try {
      if (study.is_network()) {
        static_cast<void>(network::layer_report_of(library, study.id));
      } else if (study.is_range()) {
        static_cast<void>(study::range_report_of(library, study.id));
      }
    } catch (const InputError& error) {
      faults.emplace_back(error.what());
    }
  }
  if (arguments.json()) {
    print(upkeep_json("verify", {}, faults));
  } else {
    for (const std::string& line :
         faults.empty() ? std::vector{library.path().string() + " is sound"} : faults) {
      print(printable(line) + "\n");
    }
  }
  return faults.empty() ? exit_done : exit_failed;
}

// Those that hold no result in use, and that the user has not tagged.
Ids superseded(const std::vector<store::Study>& studies, double before_unix_s) {
  const auto may_go = [&](const store::Study& study) {
    return !study.recorded && study.tags.empty() && !is_live(study.state) &&
           study.created_unix_s <= before_unix_s;
  };
  std::set<std::size_t> needed = study::results_worth_keeping(studies);
  for (const std::vector<std::size_t>& rivals : study::ranked_rivals(studies)) {
    std::vector<store::Study> left;
    for (const std::size_t rival : rivals) {
      if (needed.contains(rival) || !may_go(studies[rival])) {
        left.push_back(studies[rival]);
      }
    }
    // Without the study that replaced it, an old result could lead again.
    if (study::best_studies(left).front().id != studies[rivals.front()].id) {
      needed.insert(rivals.begin(), rivals.end());
    }
  }
  Ids ids;
  for (std::size_t i = 0; i < studies.size(); ++i) {
    if (!needed.contains(i) && may_go(studies[i])) {
      ids.push_back(studies[i].id);
    }
  }
  return ids;
}

int run_prune(const Arguments& arguments) {
  refuse_words_from(arguments, 1);
  const std::optional<double> days = arguments.duration("--older-than", true);
  store::Library library = arguments.open_library();
  const Ids old = days ? superseded(library.outlines(), now_unix_s() - *days * 24 * 3600) : Ids();
  Ids all = old;
  std::ranges::transform(library.deleted(), std::back_inserter(all), &store::Study::id);
  std::ranges::sort(all);
  if (arguments.has("--dry-run")) {
    return done(arguments, all, "Would drop " + named(all));
  }
  library.remove(old);
  library.purge();
  return done(arguments, all, "Dropped " + named(all));
}

int run_delete(const Arguments& arguments) {
  const Ids ids = arguments.study_ids(1);
  arguments.open_library().remove(ids);
  return done(
      arguments, ids,
      fmt::format("Deleted {}. To undo: ridgeline library restore {}", named(ids), fmt::join(ids, " ")));
}

int run_restore(const Arguments& arguments) {
  const Ids ids = arguments.study_ids(1);
  arguments.open_library().restore(ids);
  return done(arguments, ids, "Restored " + named(ids));
}

int run_rename(const Arguments& arguments) {
  const std::string name = join(words_from(arguments, 2, "rename 3 'attention, layer 1'"), " ");
  const store::StudyId id = Arguments{.words = {arguments.words[1]}}.study_id();
  arguments.open_library().rename(id, name);
  return done(arguments, {id}, fmt::format("Study {} is now named {}", id, name));
}

int run_tag(const Arguments& arguments) {
  const std::vector<std::string> given = words_from(arguments, 2, "tag 3 release");
  const store::StudyId id = Arguments{.words = {arguments.words[1]}}.study_id();
  store::Library library = arguments.open_library();
  std::vector<std::string> tags = library.study(id).tags;
  for (const std::string& tag : given) {
    arguments.words[0] == "tag" ? tags.push_back(tag) : (void)std::erase(tags, tag);
  }
  library.set_tags(id, tags);
  tags = library.study(id).tags;
  return done(arguments, {id},
              fmt::format("Study {} has {}", id, tags.empty() ? "no tags" : "the tags " + join(tags, " ")));
}

int run_locate(const Arguments& arguments) {
  const std::string file = words_from(arguments, 1, "locate models/resnet50.onnx").front();
  refuse_words_from(arguments, 2);
  const std::filesystem::path path = read_model(Arguments{.words = {file}}).path;
  const std::string fingerprint = importers::read_weights(path).fingerprint;
  store::Library library = arguments.open_library();
  const Ids ids = network::relocate(library, path, fingerprint);
  if (ids.empty() && std::ranges::count(library.outlines(), fingerprint, &store::Study::fingerprint) == 0) {
    throw InputError(fmt::format("no study has tuned a model with the content of {}", file));
  }
  return done(arguments, ids,
              ids.empty() ? "Every study of this model has its file already"
                          : fmt::format("Pointed {} to {}", named(ids), path.string()));
}

int run_library(const Arguments& arguments) {
  static const std::map<std::string, int (*)(const Arguments&)> actions{
      {"merge", run_merge},   {"prune", run_prune},     {"backup", run_backup}, {"verify", run_verify},
      {"delete", run_delete}, {"restore", run_restore}, {"rename", run_rename}, {"tag", run_tag},
      {"untag", run_tag},     {"locate", run_locate}};
  std::vector<std::string> known;
  std::ranges::transform(actions, std::back_inserter(known), [](const auto& action) { return action.first; });
  if (arguments.words.empty()) {
    throw InputError("say what to do: " + join(known, ", "));
  }
  if (!actions.contains(arguments.words[0])) {
    throw InputError(unknown_name("action", arguments.words[0], known));
  }
  if (arguments.words[0] != "prune" && (arguments.has("--dry-run") || arguments.has("--older-than"))) {
    throw InputError("--dry-run and --older-than are for `library prune`");
  }
  if (arguments.words[0] != "backup" && arguments.has("--force")) {
    throw InputError("--force is for `library backup`");
  }
  return actions.at(arguments.words[0])(arguments);
}

} // namespace

Command library_command() {
  return {.name = "library",
          .summary = "Merge, prune, back up or verify the library; rename, tag or delete studies",
          .words = "ACTION ...",
          .options = {{"--older-than", "DAYS",
                       "For prune: also drop studies this old that hold no best and no tag"},
                      {"--dry-run", "", "For prune: only say what would go"},
                      force_option()},
          .notes =
              "Actions:\n"
              "  merge FILE...         Add the studies of other libraries, which stay as they are\n"
              "  backup FILE           Write a whole copy, even while studies run\n"
              "  verify                Read everything, and exit 1 on a fault\n"
              "  locate MODEL          Point a network's studies to their model, after its file has moved\n"
              "  rename STUDY NAME     Give a study a name\n"
              "  tag STUDY TAG...      Add tags; untag takes them off\n"
              "  delete STUDY...       Hide studies; restore brings them back\n"
              "  prune                 Drop the deleted studies for good, and shrink the file\n",
          .examples = {"library merge lab.db", "library tag 3 release",
                       "library prune --older-than 30 --dry-run"},
          .run = run_library};
}

} // namespace ridgeline::cli
