// A TFLite file's main subgraph as plain values. Every position in it has been checked.
#pragma once

#include "core/network/importers/input_sizes.h"
#include "core/network/importers/tflite/tflite_tables.h"

namespace ridgeline::importers::models {

struct TfliteTensor {
  graph::Value value; // In the file's order of axes.
  int scales_axis = 0;
  std::vector<Dimension> dimensions;
  // Why the graph cannot hold it, such as "sparse". Empty if it can.
  std::string oddity;
};

struct TfliteOperator {
  std::string op;
  std::vector<int> inputs; // -1 for one that is left out.
  std::vector<int> outputs;
  const tflite::AnyTable* options = nullptr; // In the file's `tables`.
};

struct TfliteFile {
  std::unique_ptr<TfliteTables> tables;
  std::vector<TfliteTensor> tensors;
  std::vector<TfliteOperator> operators;
  std::vector<int> inputs;
  std::vector<int> outputs;
};

[[nodiscard]] TfliteFile parse_tflite(std::string bytes);

} // namespace ridgeline::importers::models
