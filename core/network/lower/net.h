// A model as tasks. Each layer has an option for each layout that it can run in, and each option is a task
// like any other, a concatenation, which the runtime makes itself, or nothing at all.
#pragma once

#include "core/network/lower/layout.h"
#include "core/network/lower/model.h"
#include "core/space/trial/target.h"

namespace ridgeline::network {

// A value of the graph, in a layout.
struct Use {
  int value = 0;
  Layout layout = Layout::plain;

  auto operator<=>(const Use&) const = default;
};

struct Option {
  // An alias reads its input's bytes as its output.
  enum class Kind : std::uint8_t { task, alias, concat };
  Kind kind = Kind::task;
  std::string task;  // Task::text
  std::string title; // For people.
  double flops = 0;
  std::vector<std::int64_t> numbers; // Of a concatenation; see core/runtime/network/moves.h.
  std::vector<Use> inputs;           // In the order of the task's arguments.
  Use output;

  // Equal for equal work.
  [[nodiscard]] std::string key() const;
};

struct Layer {
  std::string name;
  std::string op;
  std::vector<Option> options; // One at least.
};

// For one batch size.
struct Net {
  std::int64_t batch = 1;
  std::int64_t block = 1; // The channels in a block of Layout::blocked; 1 where that is not offered.
  graph::Graph graph;     // With no nodes.
  std::vector<Layer> layers;

  // Of the constants that its layers read.
  [[nodiscard]] std::int64_t weights_bytes() const;
  // What puts a value into another layout. It is made once, and kept.
  [[nodiscard]] const Option& transform(const Use& from, Layout to) const;

private:
  mutable std::map<std::pair<Use, Layout>, Option> transforms_;
};

struct Network {
  Model model;
  std::vector<Net> nets;        // By ascending batch size.
  std::string unsupported;      // A sentence that names every operator that cannot run; empty if all can.
  std::vector<bool> is_batched; // For each input, where the batch is dynamic.

  [[nodiscard]] const std::string& fingerprint() const { return nets.front().graph.fingerprint; }
  [[nodiscard]] double flops() const;
};

// Throws InputError.
[[nodiscard]] Network load(const Model& model, const Target& target);
// The same from graphs, one for each of the model's batch sizes.
[[nodiscard]] Network lower(const Model& model, std::vector<graph::Graph> graphs, const Target& target);

} // namespace ridgeline::network
