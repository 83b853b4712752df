// Writes a graph::Transcript as a reader walks its file. With none to write, it does nothing.
#pragma once

#include "core/network/importers/operations/builder.h"

namespace ridgeline::importers::models {

class Transcriber {
public:
  explicit Transcriber(graph::Transcript* transcript) : transcript_(transcript) {}

  // `shape` is in the file's order, which for an image is not the value's.
  void add_tensor(const std::string& key, const graph::Value& value, const Shape& shape);
  // For the operator that the builder has just taken.
  void add_step(const Builder& builder, std::vector<std::string> inputs, std::vector<std::string> outputs);
  void add_output(const std::string& key);

private:
  graph::Transcript* transcript_;
};

} // namespace ridgeline::importers::models
