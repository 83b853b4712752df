#include "core/tuner/study/transfer/model.h"

#include "core/base/error.h"
#include "core/tuner/search/models/feature_sets.h"
#include "core/tuner/study/study.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ridgeline::study {
namespace {

using search::CostModel;
using search::knob_set;

// A recorded space has only its knobs, so its file need not be there.
Prior prior_of(const store::Study& study) {
  return study.recorded ? Prior() : problem_of(study).prior;
}

std::vector<std::string> sorted_names(const store::Study& study) {
  std::vector<std::string> names = knob_names(study.knobs);
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> shared_sets(const std::vector<store::Study>& studies) {
  std::vector<std::string> names;
  if (std::ranges::none_of(studies, &store::Study::recorded)) {
    for (const FeatureSet& set : prior_of(studies.front()).features) {
      names.push_back(set.name);
    }
  }
  if (names.empty() || std::ranges::all_of(studies, [&](const auto& study) {
        return sorted_names(study) == sorted_names(studies.front());
      })) {
    names.emplace_back(knob_set);
  }
  return names;
}

// Adds the study's trials, each labelled with its share of the best speed.
void add_examples(store::Library& library, const store::Study& study, const FeatureSet& features,
                  search::Examples& examples) {
  std::vector<double> speeds;
  library.for_each_trial(study.id, [&](const Trial& trial) {
    examples.rows.push_back(features.of(trial.config));
    speeds.push_back(trial.status == Status::ok && trial.time_s > 0 ? 1 / trial.time_s : 0);
  });
  const double best = speeds.empty() ? 0 : std::ranges::max(speeds);
  if (best == 0) {
    throw InputError(fmt::format("study {} has no ok trial", study.id));
  }
  for (const double speed : speeds) {
    examples.labels.push_back(static_cast<float>(speed / best));
  }
  examples.groups.push_back(speeds.size());
}

// Positions, highest value first.
std::vector<std::size_t> order_of(const std::vector<float>& values) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return values[i]; });
  return order;
}

// About a mean of 0. Equal values share the mean of their ranks.
std::vector<double> ranks_of(const std::vector<float>& values) {
  const std::vector<std::size_t> order = order_of(values);
  std::vector<double> ranks(values.size());
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    for (end = first + 1; end < order.size() && values[order[end]] == values[order[first]];) {
      ++end;
    }
    for (std::size_t i = first; i < end; ++i) {
      ranks[order[i]] = (static_cast<double>(first + end) - static_cast<double>(order.size())) / 2;
    }
  }
  return ranks;
}

std::optional<double> rank_correlation(const std::vector<float>& first, const std::vector<float>& second) {
  const auto dot = [](const std::vector<double>& a, const std::vector<double>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  const std::vector<double> a = ranks_of(first);
  const std::vector<double> b = ranks_of(second);
  const double spread = std::sqrt(dot(a, a) * dot(b, b));
  return spread > 0 ? std::optional(dot(a, b) / spread) : std::nullopt;
}

} // namespace

std::vector<CostModel::Input> model_inputs(store::Library& library, const Training& training) {
  std::vector<store::Study> studies;
  for (const store::StudyId id : training.studies) {
    studies.push_back(library.study(id));
  }
  if (studies.empty()) {
    throw InputError("name at least one study; `ridgeline studies` lists them");
  }
  std::vector<CostModel::Input> inputs;
  for (const std::string& name : training.features.empty() ? shared_sets(studies) : training.features) {
    if (name != knob_set) {
      inputs.push_back(
          {name, search::find_features(name, studies.front().knobs, prior_of(studies.front())).columns});
      continue;
    }
    std::vector<std::string>& columns = inputs.emplace_back(CostModel::Input{name}).columns;
    for (const store::Study& study : studies) {
      if (sorted_names(study) != sorted_names(studies.front())) {
        throw InputError(
            fmt::format("studies {} and {} have different knobs, so they cannot share the features 'knobs'",
                        studies.front().id, study.id));
      }
      for (const std::string& column : search::knob_features(study.knobs).columns) {
        if (std::ranges::count(columns, column) == 0) {
          columns.push_back(column);
        }
      }
    }
  }
  return inputs;
}

FeatureSet features_of(const store::Study& study, const std::vector<CostModel::Input>& inputs) {
  const bool knobs_only =
      std::ranges::all_of(inputs, [](const auto& input) { return input.set == knob_set; });
  // A network or a range has no prior, and is refused for that.
  const Prior prior = knobs_only && !study.has_parts() ? Prior() : prior_of(study);
  try {
    return search::bind_features(inputs, study.knobs, prior);
  } catch (const InputError& error) {
    throw InputError(fmt::format("the model does not fit study {}: {}", study.id, error.what()));
  }
}

CostModel train_model(store::Library& library, const Training& training) {
  CostModel model{.inputs = model_inputs(library, training), .loss = training.boosting.loss};
  search::Examples examples;
  for (const store::StudyId id : training.studies) {
    const store::Study study = library.study(id);
    add_examples(library, study, features_of(study, model.inputs), examples);
    model.tasks.push_back(study.task);
  }
  model.trials = std::ssize(examples.rows);
  model.forest = search::fit_forest(examples, training.boosting);
  if (model.forest.trees.empty()) {
    throw InputError("the studies' trials all have the same features, so there is nothing to learn from");
  }
  return model;
}

ModelScore test_model(store::Library& library, const CostModel& model, store::StudyId id) {
  ModelScore score{.study = library.study(id)};
  score.trained_on = std::ranges::count(model.tasks, score.study.task) > 0;
  search::Examples examples;
  add_examples(library, score.study, features_of(score.study, model.inputs), examples);
  std::vector<float> guesses(examples.rows.size());
  std::ranges::transform(examples.rows, guesses.begin(),
                         [&](const auto& row) { return static_cast<float>(model.forest.predict(row)); });
  score.rank_correlation = rank_correlation(guesses, examples.labels);
  const std::vector<std::size_t> order = order_of(guesses);
  for (std::size_t k = 0; k < regret_picks.size(); ++k) {
    score.regret[k] = 1;
    for (std::size_t i = 0; i < std::min(regret_picks[k], order.size()); ++i) {
      score.regret[k] = std::min(score.regret[k], 1.0 - examples.labels[order[i]]);
    }
  }
  return score;
}

} // namespace ridgeline::study
