#include "core/tuner/search/models/boosting.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/core.h>
#include <xgboost/c_api.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <dlfcn.h>
#include <memory>
#include <numeric>
#include <thread>

namespace ridgeline::search {
namespace {

constexpr std::size_t max_exact_rows = 2000; // Above this, histograms are the quicker way to find splits.

// Under OMP_PROC_BIND, XGBoost's OpenMP pins the thread that loads it, and every worker that thread starts
// would inherit one core. So a thread of its own loads it.
void* open_library() {
  void* library = nullptr;
  std::string cause;
  std::jthread([&] {
    for (const char* name : {RIDGELINE_XGBOOST, "libxgboost.so.0", "libxgboost.so"}) {
      if (library = dlopen(name, RTLD_NOW | RTLD_LOCAL); library != nullptr) {
        return;
      }
      cause = dlerror();
    }
  }).join();
  return library != nullptr ? library : throw WorkError("XGBoost is needed, and cannot be loaded: " + cause);
}

struct Api {
  template <typename Function>
  Function* find(const char* name) const {
    void* address = dlsym(library, name);
    return address != nullptr ? reinterpret_cast<Function*>(address)
                              : throw WorkError(fmt::format("this release of XGBoost lacks {}", name));
  }

  void check(int status) const {
    if (status != 0) {
      throw WorkError("XGBoost failed: " + split(last_error(), '\n').front());
    }
  }

  void* library = open_library();
#define RIDGELINE_BIND(member, name)                                                                         \
  decltype(name)* member = find<decltype(name)>(#name) // NOLINT(*-parentheses)
  RIDGELINE_BIND(last_error, XGBGetLastError);
  RIDGELINE_BIND(make_matrix, XGDMatrixCreateFromMat_omp);
  RIDGELINE_BIND(set_floats, XGDMatrixSetFloatInfo);
  RIDGELINE_BIND(set_counts, XGDMatrixSetUIntInfo);
  RIDGELINE_BIND(free_matrix, XGDMatrixFree);
  RIDGELINE_BIND(make_booster, XGBoosterCreate);
  RIDGELINE_BIND(set, XGBoosterSetParam);
  RIDGELINE_BIND(boost, XGBoosterUpdateOneIter);
  RIDGELINE_BIND(dump, XGBoosterDumpModelEx);
  RIDGELINE_BIND(free_booster, XGBoosterFree);
#undef RIDGELINE_BIND
};

const Api& api() {
  static const Api loaded;
  return loaded;
}

using Handle = std::unique_ptr<void, int (*)(void*)>;

template <typename Number>
Number number_after(std::string_view line, std::string_view mark) {
  const std::size_t at = line.find(mark);
  Number number{};
  if (at == std::string_view::npos ||
      std::from_chars(line.data() + at + mark.size(), line.data() + line.size(), number).ec != std::errc()) {
    throw WorkError(fmt::format("cannot read this line of XGBoost's trees: {}", line));
  }
  return number;
}

// Its lines are "0:[f3<2.5] yes=1,no=2,missing=1" and "1:leaf=0.25".
Forest::Tree parse_tree(std::string_view text, const std::vector<std::int32_t>& columns) {
  Forest::Tree tree;
  for (const std::string& padded : split(trim(text), '\n')) {
    const std::string_view line = trim(padded);
    const auto id = number_after<std::size_t>(line, "");
    tree.resize(std::max(tree.size(), id + 1));
    tree[id] = line.find("leaf=") != std::string_view::npos
                   ? Forest::Node{.value = static_cast<float>(number_after<double>(line, "leaf="))}
                   : Forest::Node{columns.at(number_after<std::size_t>(line, "[f")),
                                  static_cast<float>(number_after<double>(line, "<")),
                                  number_after<std::uint32_t>(line, "yes="),
                                  number_after<std::uint32_t>(line, "no=")};
  }
  return tree;
}

std::vector<std::int32_t> varying_columns(const std::vector<std::vector<float>>& rows) {
  std::vector<std::int32_t> columns;
  for (std::int32_t column = 0; !rows.empty() && column < std::ssize(rows.front()); ++column) {
    if (std::ranges::any_of(rows, [&](const auto& row) { return row[column] != rows.front()[column]; })) {
      columns.push_back(column);
    }
  }
  return columns;
}

Handle make_matrix(const Examples& examples, const std::vector<std::int32_t>& columns, bool ranks) {
  const Api& xgb = api();
  std::vector<float> cells;
  cells.reserve(examples.rows.size() * columns.size());
  for (const std::vector<float>& row : examples.rows) {
    for (const std::int32_t column : columns) {
      // As Forest::predict has it, what is not a number is above every threshold.
      cells.push_back(row[column] < 1e30F ? std::max(row[column], -1e30F) : 1e30F);
    }
  }
  DMatrixHandle raw = nullptr;
  xgb.check(xgb.make_matrix(cells.data(), examples.rows.size(), columns.size(), NAN, &raw, 1));
  Handle matrix(raw, xgb.free_matrix);
  xgb.check(xgb.set_floats(raw, "label", examples.labels.data(), examples.labels.size()));
  if (ranks && !examples.groups.empty()) {
    xgb.check(xgb.set_counts(raw, "group", examples.groups.data(), examples.groups.size()));
  }
  return matrix;
}

// A rank loss leaves the scale free, so it is set by least squares.
void calibrate(Forest& forest, const Examples& examples, bool scales) {
  const auto count = static_cast<double>(examples.rows.size());
  std::vector<double> guesses(examples.rows.size());
  std::ranges::transform(examples.rows, guesses.begin(),
                         [&](const auto& row) { return forest.predict(row); });
  const double mean_guess = std::accumulate(guesses.begin(), guesses.end(), 0.0) / count;
  const double mean_label = std::accumulate(examples.labels.begin(), examples.labels.end(), 0.0) / count;
  double covariance = 0;
  double variance = 0;
  for (std::size_t i = 0; i < guesses.size(); ++i) {
    covariance += (guesses[i] - mean_guess) * (examples.labels[i] - mean_label);
    variance += (guesses[i] - mean_guess) * (guesses[i] - mean_guess);
  }
  const double slope = scales && covariance > 0 && variance > 1e-12 ? covariance / variance : 1;
  for (Forest::Tree& tree : forest.trees) {
    for (Forest::Node& node : tree) {
      node.value *= node.column < 0 ? static_cast<float>(slope) : 1;
    }
  }
  forest.base = mean_label - slope * mean_guess;
}

} // namespace

void load_xgboost() {
  api();
}

Forest fit_forest(const Examples& examples, const Boosting& boosting) {
  Forest forest;
  if (examples.rows.empty()) {
    return forest;
  }
  const bool ranks = boosting.loss == "rank";
  if (const std::vector<std::int32_t> columns = varying_columns(examples.rows); !columns.empty()) {
    const Api& xgb = api();
    const Handle matrix = make_matrix(examples, columns, ranks);
    DMatrixHandle training = matrix.get();
    BoosterHandle raw = nullptr;
    xgb.check(xgb.make_booster(&training, 1, &raw));
    const Handle booster(raw, xgb.free_booster);
    const auto set = [&](const char* name, const auto& value) {
      xgb.check(xgb.set(raw, name, fmt::format("{}", value).c_str()));
    };
    set("nthread", 1);
    set("verbosity", 0);
    set("objective", ranks ? "rank:pairwise" : "reg:squarederror");
    set("tree_method", examples.rows.size() > max_exact_rows ? "hist" : "exact");
    set("max_depth", boosting.depth);
    set("eta", boosting.learning_rate);
    set("colsample_bytree", boosting.column_share);
    set("min_child_weight", ranks ? 0.1 : 1);
    set("base_score", 0.5);
    set("seed", boosting.seed);
    for (std::size_t round = 0; round < boosting.trees; ++round) {
      xgb.check(xgb.boost(raw, static_cast<int>(round), training));
    }
    bst_ulong count = 0;
    const char** texts = nullptr;
    xgb.check(xgb.dump(raw, "", 0, "text", &count, &texts));
    for (const char* text : std::span(texts, count)) {
      forest.trees.push_back(parse_tree(text, columns));
    }
  }
  calibrate(forest, examples, ranks);
  return forest;
}

} // namespace ridgeline::search
