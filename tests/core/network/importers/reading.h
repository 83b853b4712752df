// Reads a model from its bytes, and puts the graph in words that a test can compare.
#pragma once

#include "core/base/files/file.h"
#include "core/network/importers/models.h"

#include <gmock/gmock.h>

namespace ridgeline::importers {

using Lines = std::vector<std::string>;

class ModelTest : public testing::Test {
protected:
  [[nodiscard]] std::filesystem::path path() const { return folder.path() / "net"; }
  [[nodiscard]] graph::Graph read(const std::string& bytes, const graph::Shapes& shapes = {},
                                  std::int64_t batch = 1) const;
  // The message of the InputError.
  [[nodiscard]] std::string refusal(const std::string& bytes, const graph::Shapes& shapes = {}) const;
  // Reads every prefix, and copies with bytes changed at random. Each must give a sound graph or an
  // InputError.
  void expect_damage_is_survived(const std::string& bytes) const;

  TemporaryFolder folder;
};

// Fails the test unless each node follows its inputs, and each value is used and has all its data.
void expect_sound(const graph::Graph& graph);

// A line for each node: its kind, or a map's formula, then its output's shape.
[[nodiscard]] Lines outline(const graph::Graph& graph);
[[nodiscard]] std::vector<double> numbers(const graph::Graph& graph, int constant);

// An ONNX model in the library's text form. Each of `weights` is f32, and counts up from 1.
[[nodiscard]] std::string onnx_model(const std::string& graph, const graph::Shapes& weights = {},
                                     int opset = 17);
// With one weight of 4 numbers, which is added to the input and lies in another file.
[[nodiscard]] std::string onnx_model_with_weights_in(const std::string& location,
                                                     const std::string& offset = "0");

} // namespace ridgeline::importers
