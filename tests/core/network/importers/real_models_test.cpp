#include "core/base/text.h"
#include "tests/core/library/importers/shared_data.h"
#include "tests/core/network/importers/reading.h"

#include <fmt/format.h>

#include <set>

namespace ridgeline::importers {
namespace {

std::string bracketed(const graph::Shape& shape) {
  return fmt::format("[{}]", fmt::join(shape, ","));
}

// By the names of the columns in ANSWERS.tsv.
std::map<std::string, std::string> answers_for(const graph::Graph& graph) {
  int convolutions = 0;
  std::int64_t multiplications = 0;
  std::set<std::string> tasks;
  for (const graph::Node& node : graph.nodes) {
    EXPECT_FALSE(std::holds_alternative<graph::Unsupported>(node.operation)) << node.op;
    if (const auto* conv = std::get_if<graph::Conv>(&node.operation)) {
      const graph::Shape& weights = graph.values[node.inputs[1]].shape;
      ++convolutions;
      multiplications +=
          graph::elements(graph.values[node.output].shape) * graph::elements(weights) / weights[0];
      tasks.insert(fmt::format("{} {} {} {}", bracketed(graph.values[node.inputs[0]].shape),
                               bracketed(weights), fmt::join(conv->window.stride, ","),
                               fmt::join(conv->window.pad, ",")));
    }
  }
  return {{"input_shape", bracketed(graph.values[graph.inputs.at(0)].shape)},
          {"output_shape", bracketed(graph.values[graph.outputs.at(0)].shape)},
          {"conv_nodes", std::to_string(convolutions)},
          {"distinct_conv_tasks", std::to_string(tasks.size())},
          {"conv_macs", std::to_string(multiplications)}};
}

TEST(RealModels, HaveThePublishedShapesAndConvolutions) {
  const std::filesystem::path folder = shared_data() / "models";
  if (!std::filesystem::exists(folder / "ANSWERS.tsv")) {
    GTEST_SKIP() << "there are no models in " << folder;
  }
  const Lines rows = split(trim(read_file(folder / "ANSWERS.tsv")), '\n');
  const Lines columns = split(rows.at(0), '\t');
  ASSERT_GT(rows.size(), 1U);
  for (std::size_t row = 1; row < rows.size(); ++row) {
    const Lines cells = split(rows[row], '\t');
    SCOPED_TRACE(cells.at(0));
    EXPECT_TRUE(is_network_file(folder / cells[0]));
    const graph::Graph graph = read_network(folder / cells[0], {}, 1);
    expect_sound(graph);
    for (const auto& [column, answer] : answers_for(graph)) {
      EXPECT_EQ(answer, cells.at(std::ranges::find(columns, column) - columns.begin())) << column;
    }
  }
}

} // namespace
} // namespace ridgeline::importers
