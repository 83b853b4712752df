// `model train`, `model test` and `model features`.
#include "core/tuner/study/transfer/model.h"
#include "app/cli/command.h"
#include "app/cli/describe.h"
#include "app/cli/json.h"
#include "app/cli/options.h"
#include "app/cli/output.h"
#include "core/base/error.h"
#include "core/base/files/outputs.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/export/data/csv.h"
#include "core/tuner/search/models/model_file.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::cli {
namespace {

constexpr int max_trees = 1000;
constexpr int max_depth = 9;

study::Training read_training(const Arguments& arguments) {
  study::Training training{.studies = arguments.study_ids(1)};
  if (const auto names = arguments.text("--features")) {
    training.features = split(*names, ',');
  }
  search::Boosting& boosting = training.boosting;
  boosting.loss = arguments.text("--loss").value_or(boosting.loss);
  if (boosting.loss != "regression" && boosting.loss != "rank") {
    throw InputError(unknown_name("loss", boosting.loss, {"regression", "rank"}));
  }
  boosting.trees = arguments.integer("--trees", 1, max_trees).value_or(boosting.trees);
  boosting.depth = arguments.integer("--depth", 1, max_depth).value_or(boosting.depth);
  return training;
}

// Empty for stdout.
std::string output_path(const Arguments& arguments) {
  const std::string path = arguments.text("--output").value_or("-");
  if (path.empty() || path == "-") {
    return "";
  }
  check_output(path, arguments.overwrite());
  return path;
}

int run_train(const Arguments& arguments) {
  const study::Training training = read_training(arguments);
  store::Library library = arguments.open_library();
  const std::string path = output_path(arguments);
  if (path.empty()) {
    throw InputError("name the model's file, such as: ridgeline model train 1 2 -o gemm.model");
  }
  const search::CostModel model = study::train_model(library, training);
  write_output(path, search::model_text(model), arguments.overwrite());
  std::vector<std::string> sets(model.inputs.size());
  std::ranges::transform(model.inputs, sets.begin(), &search::CostModel::Input::set);
  print(arguments.json() ? model_json(path, training.studies, model, sets)
                         : fmt::format("{}: {} on {}, from {}\n", printable(path),
                                       counted(std::ssize(model.forest.trees), "tree"), join(sets, ", "),
                                       counted(model.trials, "trial")));
  return exit_done;
}

int run_test(const Arguments& arguments) {
  const std::optional<std::string> named = arguments.text("--model");
  if (!named && (arguments.words.size() < 2 || parse_integer(arguments.words[1]))) {
    throw InputError("name the model and the studies, such as: ridgeline model test gemm.model 3 4");
  }
  const std::vector<store::StudyId> ids = arguments.study_ids(named ? 1 : 2);
  const search::CostModel model = search::read_model(named ? *named : arguments.words[1]);
  store::Library library = arguments.open_library();
  std::vector<study::ModelScore> scores(ids.size());
  std::ranges::transform(ids, scores.begin(),
                         [&](store::StudyId id) { return study::test_model(library, model, id); });
  if (arguments.json()) {
    print(scores_json(scores));
    return exit_done;
  }
  std::vector<std::string> headings{">study", ">trials", ">rank correlation"};
  for (const std::size_t picks : study::regret_picks) {
    headings.push_back(fmt::format(">top-{} regret", picks));
  }
  headings.emplace_back("task");
  Table table(headings);
  for (const study::ModelScore& score : scores) {
    std::vector<std::string> row{std::to_string(score.study.id), format_count(score.study.trials),
                                 score.rank_correlation ? fmt::format("{:.3f}", *score.rank_correlation)
                                                        : ""};
    for (const double regret : score.regret) {
      row.push_back(fmt::format("{:.1f}%", 100 * regret));
    }
    row.push_back(subject(score.study) + (score.trained_on ? " (trained on this task)" : ""));
    table.add(row);
  }
  table.print();
  return exit_done;
}

int run_features(const Arguments& arguments) {
  const study::Training training = read_training(arguments);
  store::Library library = arguments.open_library();
  const std::string path = output_path(arguments);
  if (path.empty() && arguments.json()) {
    throw InputError("--json and the CSV cannot share stdout; name a file with -o");
  }
  const auto model = arguments.text("--model");
  const auto inputs = model ? search::read_model(*model).inputs : study::model_inputs(library, training);
  std::string text;
  for (const store::StudyId id : training.studies) {
    const store::Study study = library.study(id);
    const FeatureSet features = study::features_of(study, inputs);
    text += (text.empty() ? exporting::features_heading(features) : "");
    text += exporting::features_rows(library, study, features);
  }
  if (path.empty()) {
    print(text);
    return exit_done;
  }
  write_output(path, text, arguments.overwrite());
  print(arguments.json() ? features_json(path, training.studies) : printable(path) + "\n");
  return exit_done;
}

int run_model(const Arguments& arguments) {
  if (arguments.words.empty()) {
    throw InputError("say what to do: ridgeline model train, test or features");
  }
  const std::string& verb = arguments.words.front();
  if (verb != "train" && verb != "test" && verb != "features") {
    throw InputError(unknown_name("action", verb, {"train", "test", "features"}));
  }
  return (verb == "train" ? run_train : verb == "test" ? run_test : run_features)(arguments);
}

} // namespace

Command model_command() {
  const search::Boosting usual = study::Training().boosting;
  return {
      .name = "model",
      .summary = "Train a cost model on studies, score it, or write its features",
      .words = "train|test|features [MODEL] STUDY...",
      .options = {{"--output", "PATH", "The model for train; the CSV for features (default: stdout)", "-o"},
                  {"--model", "FILE", "The model to test, or whose features to write"},
                  {"--features", "A,B", "Of knobs, loops and bytes (default: all that the studies share)"},
                  {"--loss", "NAME", fmt::format("regression or rank (default: {})", usual.loss)},
                  {"--trees", "N", fmt::format("In the model (default: {})", usual.trees)},
                  {"--depth", "N", fmt::format("Of a tree (default: {})", usual.depth)},
                  force_option()},
      .notes =
          "A model that reads knobs fits only tasks with those knobs; loops and bytes fit any operator.\n"
          "Top-k regret is the share of a study's best speed that the model's first k picks miss.\n",
      .examples = {"model train 1 2 3 -o gemm.model", "model test gemm.model 4 5",
                   "model features 1 2 -o features.csv",
                   "tune matmul m=384 n=384 k=384 --model gemm.model --trials 1"},
      .run = run_model};
}

} // namespace ridgeline::cli
