#include "core/tuner/search/models/feature_sets.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ridgeline::search {
namespace {

// A number for each value of one knob.
struct Factor {
  std::size_t knob = 0;
  std::vector<float> by_position;
};

// The product of its factors.
struct Column {
  std::string name;
  std::vector<Factor> factors;
};

template <typename Function>
Factor factor_of(const std::vector<Knob>& knobs, std::size_t knob, Function of) {
  Factor factor{knob};
  for (const Value& value : knobs[knob].values) {
    factor.by_position.push_back(static_cast<float>(of(value)));
  }
  return factor;
}

double size_of(const Value& value) {
  return number_of(value).value_or(value == Value(true) ? 1 : 0);
}

bool is_power_of_two(const Value& value) {
  int exponent = 0;
  return std::frexp(size_of(value), &exponent) == 0.5;
}

// `all_pairs` adds the products of knobs that are not next to each other.
std::vector<Column> columns_of(const std::vector<Knob>& knobs, bool all_pairs) {
  std::vector<Column> columns;
  std::vector<std::size_t> numbers;
  for (std::size_t knob = 0; knob < knobs.size(); ++knob) {
    const auto& [name, values, help] = knobs[knob];
    const auto is_text = [](const Value& value) { return std::holds_alternative<std::string>(value); };
    if (!std::ranges::all_of(values, is_text)) {
      columns.push_back({name, {factor_of(knobs, knob, size_of)}});
    }
    for (const Value& text : values) {
      if (is_text(text)) {
        columns.push_back({name + "=" + to_string(text),
                           {factor_of(knobs, knob, [&](const Value& value) { return value == text; })}});
      }
    }
    if (all_pairs || std::ranges::any_of(values, [](const Value& value) { return size_of(value) > 2; })) {
      columns.push_back({name + ":pow2", {factor_of(knobs, knob, is_power_of_two)}});
      if (all_pairs || values.size() > 1) {
        numbers.push_back(knob);
      }
    }
  }
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    for (std::size_t j = 0; j < numbers.size(); ++j) {
      if (all_pairs || j == i + 1) {
        columns.push_back({knobs[numbers[i]].name + "*" + knobs[numbers[j]].name,
                           {factor_of(knobs, numbers[i], size_of), factor_of(knobs, numbers[j], size_of)}});
      }
    }
  }
  return columns;
}

std::vector<Column> wanted_columns(const std::vector<Knob>& knobs, const std::vector<std::string>& wanted) {
  const std::vector<Column> all = columns_of(knobs, true);
  std::vector<Column> columns;
  for (const std::string& name : wanted) {
    const auto owner =
        std::ranges::find_if(knobs, [&](const Knob& knob) { return name.starts_with(knob.name + "="); });
    if (const auto found = std::ranges::find(all, name, &Column::name); found != all.end()) {
      columns.push_back(*found);
    } else if (owner != knobs.end()) {
      // A value that the knob never has here.
      columns.push_back({name, {factor_of(knobs, owner - knobs.begin(), [](const Value&) { return 0; })}});
    }
  }
  return columns;
}

} // namespace

FeatureSet knob_features(const std::vector<Knob>& knobs, const std::vector<std::string>& wanted) {
  std::vector<Column> columns = wanted.empty() ? columns_of(knobs, false) : wanted_columns(knobs, wanted);
  FeatureSet set{.name = knob_set};
  std::ranges::transform(columns, std::back_inserter(set.columns), &Column::name);
  set.of = [columns = std::move(columns)](const Config& config) {
    std::vector<float> row(columns.size(), 1);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      for (const Factor& factor : columns[i].factors) {
        row[i] *= factor.by_position[config[factor.knob]];
      }
    }
    return row;
  };
  return set;
}

FeatureSet find_features(const std::string& name, const std::vector<Knob>& knobs, const Prior& prior) {
  std::vector<std::string> known{knob_set};
  for (const FeatureSet& set : prior.features) {
    if (set.name == name) {
      return set;
    }
    known.push_back(set.name);
  }
  if (name != knob_set) {
    throw InputError(fmt::format("this task has no features named '{}'; it has {}", name, join(known, ", ")));
  }
  return knob_features(knobs);
}

FeatureSet joined(std::vector<FeatureSet> sets) {
  FeatureSet all;
  for (const FeatureSet& set : sets) {
    all.name += (all.name.empty() ? "" : ",") + set.name;
    all.columns.insert(all.columns.end(), set.columns.begin(), set.columns.end());
  }
  all.of = [sets = std::move(sets)](const Config& config) {
    std::vector<float> row;
    for (const FeatureSet& set : sets) {
      const std::vector<float> part = set.of(config);
      row.insert(row.end(), part.begin(), part.end());
    }
    return row;
  };
  return all;
}

} // namespace ridgeline::search
