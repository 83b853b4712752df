#include "core/tuner/search/models/model_file.h"

#include "core/base/files/json_reader.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ridgeline::search {
namespace {

constexpr const char* format_name = "ridgeline-model";
constexpr int format_version = 1;
constexpr std::int64_t max_model_bytes = 256 << 20;

std::string quoted_list(const std::vector<std::string>& texts) {
  std::vector<std::string> items;
  for (const std::string& text : texts) {
    std::string& item = items.emplace_back("\"");
    for (const unsigned char c : text) {
      item += c < ' ' || c == '"' || c == '\\' ? fmt::format("\\u{:04x}", c)
                                               : std::string(1, static_cast<char>(c));
    }
    item += '"';
  }
  return join(items, ",");
}

std::vector<std::string> texts_of(const Json& list) {
  std::vector<std::string> texts(list.items.size());
  std::ranges::transform(list.items, texts.begin(), &Json::text);
  return texts;
}

// A leaf is its value, and a split is [column, threshold, below, above]. Empty if it is anything else.
std::optional<Forest::Tree> read_tree(const Json& list, std::size_t columns) {
  Forest::Tree tree;
  const auto is_finite = [](const Json& json) { return json.is_number() && std::abs(json.real) < 1e38; };
  const auto is_within = [](const Json& json, std::size_t minimum, std::size_t end) {
    return json.is_number() && json.real == std::trunc(json.real) &&
           json.real >= static_cast<double>(minimum) && json.real < static_cast<double>(end);
  };
  for (const Json& node : list.items) {
    const std::vector<Json>& parts = node.items;
    if (is_finite(node)) {
      tree.push_back({.value = static_cast<float>(node.real)});
    } else if (parts.size() == 4 && is_within(parts[0], 0, columns) && is_finite(parts[1]) &&
               is_within(parts[2], tree.size() + 1, list.items.size()) &&
               is_within(parts[3], tree.size() + 1, list.items.size())) {
      tree.push_back({static_cast<std::int32_t>(parts[0].real), static_cast<float>(parts[1].real),
                      static_cast<std::uint32_t>(parts[2].real), static_cast<std::uint32_t>(parts[3].real)});
    } else {
      return std::nullopt;
    }
  }
  return tree.empty() ? std::nullopt : std::optional(tree);
}

} // namespace

std::string model_text(const CostModel& model) {
  std::vector<std::string> inputs;
  for (const auto& [set, columns] : model.inputs) {
    inputs.push_back(fmt::format(R"({{"set":{},"columns":[{}]}})", quoted_list({set}), quoted_list(columns)));
  }
  std::vector<std::string> trees;
  for (const Forest::Tree& tree : model.forest.trees) {
    std::vector<std::string> nodes;
    for (const Forest::Node& node : tree) {
      nodes.push_back(node.column < 0
                          ? fmt::format("{}", node.value)
                          : fmt::format("[{},{},{},{}]", node.column, node.value, node.below, node.above));
    }
    trees.push_back("[" + join(nodes, ",") + "]");
  }
  return fmt::format("{{\"format\":\"{}\",\"format_version\":{},\"loss\":{},\"trials\":{},\n\"tasks\":[{}],\n"
                     "\"features\":[{}],\n\"base\":{},\"trees\":[\n{}\n]}}\n",
                     format_name, format_version, quoted_list({model.loss}), model.trials,
                     quoted_list(model.tasks), join(inputs, ",\n"), model.forest.base, join(trees, ",\n"));
}

CostModel read_model(const std::filesystem::path& path) {
  JsonReader reader(path, max_model_bytes);
  const auto refuse = [&](std::string_view cause) {
    return InputError(fmt::format("{} {}", path.string(), cause));
  };
  Json file;
  if (!reader.at_end() && reader.enter('{')) {
    // A large recorded space is the likeliest wrong file, and is not worth reading.
    for (auto key = reader.next_key(); key && *key != "cache" && *key != "results"; key = reader.next_key()) {
      file.items.push_back(reader.value());
      file.items.back().key = *key;
    }
  }
  if (file["format"].text != format_name || !file["format_version"].is_number()) {
    throw refuse("is not a Ridgeline model; `ridgeline model train` makes one");
  }
  if (file["format_version"].real != format_version) {
    throw refuse(fmt::format("is a model of format {}, and this release reads format {}; train it again",
                             file["format_version"].real, format_version));
  }
  CostModel model{
      .loss = file["loss"].text, .tasks = texts_of(file["tasks"]), .trials = file["trials"].integer};
  std::size_t columns = 0;
  for (const Json& input : file["features"].items) {
    model.inputs.push_back({input["set"].text, texts_of(input["columns"])});
    if (model.inputs.back().columns.empty()) {
      throw refuse("is damaged: a set of its features has no columns");
    }
    columns += model.inputs.back().columns.size();
  }
  model.forest.base = file["base"].real;
  if (columns == 0 || file["trees"].kind != Json::Kind::list || !file["base"].is_number() ||
      !std::isfinite(model.forest.base)) {
    throw refuse("is damaged: it lacks its features, its base or its trees");
  }
  for (const Json& list : file["trees"].items) {
    std::optional<Forest::Tree> tree = read_tree(list, columns);
    if (!tree) {
      throw refuse(fmt::format("is damaged: tree {} cannot be read", model.forest.trees.size() + 1));
    }
    model.forest.trees.push_back(std::move(*tree));
  }
  return model;
}

} // namespace ridgeline::search
