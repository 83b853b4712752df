#include "core/network/importers/onnx/onnx.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/network/importers/node_order.h"
#include "core/network/importers/onnx/onnx_call.h"
#include "core/network/importers/transcriber.h"

#include <algorithm>

namespace ridgeline::importers::models {
namespace {

const OnnxOperators& operators() {
  static const OnnxOperators all = [] {
    OnnxOperators table = onnx_elementwise_operators();
    table.merge(onnx_layer_operators());
    table.merge(onnx_movement_operators());
    table.merge(onnx_type_operators());
    return table;
  }();
  return all;
}

// Operators whose first output has the shape of their first input. If one is unsupported, the nodes after it
// can be read though the file does not declare that shape.
bool keeps_shape(const std::string& op) {
  static const auto names = [] {
    const std::vector<std::string> list =
        split("Acos Acosh Asin Asinh Atan Atanh BatchNormalization Cast Celu Cosh CumSum Dropout "
              "GroupNormalization Hardmax InstanceNormalization IsInf LpNormalization "
              "MeanVarianceNormalization Mish RMSNormalization ScatterElements ScatterND Selu Shrink Sign "
              "Sinh Softsign Tan ThresholdedRelu Trilu",
              ' ');
    return std::set(list.begin(), list.end());
  }();
  return names.contains(op);
}

std::vector<std::size_t> order_of(const OnnxFile& file) {
  std::set<std::string> given;
  for (const auto& [name, value] : file.weights) {
    given.insert(name);
  }
  for (const Declaration& input : file.inputs) {
    given.insert(input.name);
  }
  std::vector<Links> links;
  std::set<std::string> written;
  for (const OnnxNode& node : file.nodes) {
    Links& added = links.emplace_back(Links{node.name, node.inputs, node.outputs});
    std::erase(added.reads, "");
    std::erase(added.writes, "");
    written.insert(added.writes.begin(), added.writes.end());
  }
  for (std::size_t node = 0; node < links.size(); ++node) {
    std::ranges::copy_if(file.nodes[node].captures, std::back_inserter(links[node].reads),
                         [&](const std::string& name) { return written.contains(name); });
  }
  return node_order(links, given, file.outputs);
}

class Reader {
public:
  Reader(OnnxFile file, const graph::Shapes& shapes, std::int64_t batch, graph::Transcript* transcript)
      : file_(std::move(file)), order_(order_of(file_)), sizes_(file_.inputs, shapes, batch),
        builder_(sizes_.builder()), transcriber_(transcript),
        read_(file_.outputs.begin(), file_.outputs.end()) {}

  graph::Graph read() && {
    add_inputs();
    for (const auto& [name, value] : file_.weights) {
      if (value.data) {
        known_[name] = {builder_.add_weights(value), value.type};
      }
    }
    for (const std::size_t node : order_) {
      read_.insert(file_.nodes[node].inputs.begin(), file_.nodes[node].inputs.end());
    }
    read_.erase("");
    for (const std::size_t node : order_) {
      add(file_.nodes[node]);
    }
    for (const std::string& name : file_.outputs) {
      add_output(name);
    }
    return std::move(builder_).finish();
  }

private:
  void add_inputs() {
    for (std::size_t position = 0; position < file_.inputs.size(); ++position) {
      const std::string& name = file_.inputs[position].name;
      if (!file_.types.contains(name)) {
        throw InputError(fmt::format("input '{}' is not a tensor of numbers; export the model without the "
                                     "steps that turn it into one",
                                     name));
      }
      const Type type = file_.types[name];
      builder_.enter(name, "Cast");
      known_[name] = {as_held(builder_, builder_.add_input({name, sizes_.of_input(position), type})), type};
    }
  }

  void add(const OnnxNode& node) {
    builder_.enter(node.name, node.op);
    std::vector<Operand> operands;
    bool is_complete = true;
    bool has_odd_weights = false;
    for (const std::string& name : node.inputs) {
      const bool is_known = known_.contains(name) && !name.empty();
      operands.push_back(is_known ? known_[name] : Operand{});
      is_complete &= is_known || name.empty();
      has_odd_weights |= !is_known && file_.weights.contains(name);
    }
    const auto found = operators().find(node.op);
    if (found == operators().end() || has_odd_weights) {
      add_unsupported(node,
                      found == operators().end() ? "" : "with weights that are sparse or of a rare type");
    } else if (!is_complete) {
      std::ranges::for_each(known_inputs(node), [&](int value) { builder_.keep(value); });
    } else {
      try {
        OnnxCall call(builder_, node, file_.opset, std::move(operands));
        found->second(call);
        take_results(call);
        transcribe(node);
      } catch (const Declined& declined) {
        add_unsupported(node, declined.reason);
      }
    }
  }

  void transcribe(const OnnxNode& node) {
    for (const auto* names : {&node.inputs, &node.outputs}) {
      for (const std::string& name : *names) {
        if (const auto found = known_.find(name); found != known_.end() && !name.empty()) {
          transcriber_.add_tensor(name, builder_[found->second.value], builder_.shape(found->second.value));
        }
      }
    }
    std::vector<std::string> outputs = node.outputs;
    std::erase(outputs, "");
    transcriber_.add_step(builder_, node.inputs, std::move(outputs));
  }

  void take_results(const OnnxCall& call) {
    const std::vector<std::string>& names = call.node.outputs;
    for (std::size_t position = call.results.size(); position < names.size(); ++position) {
      if (read_.contains(names[position])) {
        throw Declined{fmt::format("with its output number {} in use", position + 1)};
      }
    }
    for (std::size_t position = 0; position < std::min(names.size(), call.results.size()); ++position) {
      known_[names[position]] = call.results[position];
    }
  }

  [[nodiscard]] std::vector<int> known_inputs(const OnnxNode& node) const {
    std::vector<int> values;
    for (const auto* names : {&node.inputs, &node.captures}) {
      for (const std::string& name : *names) {
        if (!name.empty() && known_.contains(name)) {
          values.push_back(known_.at(name).value);
        }
      }
    }
    return values;
  }

  [[nodiscard]] std::optional<Shape> expected_shape(const OnnxNode& node, const std::string& output) const {
    if (keeps_shape(node.op) && output == node.outputs.front() && !node.inputs.empty() &&
        known_.contains(node.inputs.front())) {
      return builder_.shape(known_.at(node.inputs.front()).value);
    }
    return file_.shapes.contains(output) ? sizes_.resolve(file_.shapes.at(output)) : std::nullopt;
  }

  // A node for each output that is read and whose shape is known; failing that, one with no output.
  void add_unsupported(const OnnxNode& node, const std::string& reason) {
    bool is_added = false;
    for (const std::string& name : node.outputs) {
      const std::optional<Shape> shape = expected_shape(node, name);
      if (shape && graph::elements(*shape) > 0 && read_.contains(name)) {
        const Type type = file_.types.contains(name) ? file_.types[name] : Type::f32;
        const int value =
            builder_.add_node(graph::Unsupported{reason}, known_inputs(node), *shape, {held_type(type)});
        known_[name] = {value, type};
        builder_.keep(value);
        is_added = true;
      }
    }
    if (!is_added) {
      const bool has_readers = std::ranges::any_of(order_, [&](std::size_t other) {
        const std::vector<std::string>& inputs = file_.nodes[other].inputs;
        return operators().contains(file_.nodes[other].op) && !node.outputs.empty() &&
               std::ranges::count(inputs, node.outputs.front()) > 0;
      });
      const std::string loss =
          " and the layers after it, until onnx.shape_inference gives its output a shape";
      builder_.add_unsupported_without_output(has_readers ? std::string(trim(reason + loss)) : reason,
                                              known_inputs(node));
    }
  }

  void add_output(const std::string& name) {
    if (!known_.contains(name)) {
      if (file_.weights.contains(name)) {
        throw InputError(fmt::format("output '{}' is not a tensor of numbers", name));
      }
      return;
    }
    transcriber_.add_output(name);
    builder_.enter(name, "Cast");
    const auto [value, type] = known_[name];
    const Shape& shape = builder_.shape(value);
    if (builder_.stretched_batch() && file_.shapes.contains(name)) {
      builder_.require(sizes_.resolve(file_.shapes[name]).value_or(shape) == shape,
                       "this output comes out as {}, without the batch", described(shape));
    }
    const bool is_as_stored = builder_[value].quantisation.has_value();
    builder_.add_output(is_as_stored ? value : convert(builder_, value, {type}), name);
  }

  OnnxFile file_;
  std::vector<std::size_t> order_;
  InputSizes sizes_;
  Builder builder_;
  Transcriber transcriber_;
  std::set<std::string> read_;
  // Lacks the values that depend on an unsupported node's output of unknown shape.
  std::map<std::string, Operand> known_;
};

} // namespace

graph::Graph read_onnx(ModelBytes& bytes, const graph::Shapes& shapes, std::int64_t batch,
                       graph::Transcript* transcript) {
  return Reader(parse_onnx(bytes), shapes, batch, transcript).read();
}

} // namespace ridgeline::importers::models
