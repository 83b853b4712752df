#include "core/network/importers/tflite/tflite.h"

#include "core/base/error.h"
#include "core/network/importers/node_order.h"
#include "core/network/importers/tflite/tflite_call.h"
#include "core/network/importers/transcriber.h"

#include <algorithm>

namespace ridgeline::importers::models {
namespace {

const TfliteOperators& operators() {
  static const TfliteOperators all = [] {
    TfliteOperators table = tflite_arithmetic_operators();
    table.merge(tflite_movement_operators());
    return table;
  }();
  return all;
}

// An operator has no name of its own.
std::string operator_name(const TfliteFile& file, const TfliteOperator& called) {
  return called.outputs.empty() ? called.op : file.tensors[called.outputs.front()].value.name;
}

// Tensors may share a name.
std::string label_of(const TfliteFile& file, int position) {
  return fmt::format("{:.200} (tensor {})", file.tensors[position].value.name, position);
}

std::vector<std::size_t> order_of(const TfliteFile& file) {
  const auto labels = [&](const std::vector<int>& positions) {
    std::vector<std::string> list;
    for (const int position : positions) {
      if (position >= 0) {
        list.push_back(label_of(file, position));
      }
    }
    return list;
  };
  std::vector<Links> links;
  std::vector<bool> is_written(file.tensors.size());
  for (const TfliteOperator& called : file.operators) {
    links.push_back({operator_name(file, called), labels(called.inputs), labels(called.outputs)});
    for (const int output : called.outputs) {
      is_written[output] = true;
    }
  }
  std::vector<int> sources = file.inputs;
  for (int position = 0; position < std::ssize(file.tensors); ++position) {
    const TfliteTensor& tensor = file.tensors[position];
    if (tensor.value.data || (!tensor.oddity.empty() && !is_written[position])) {
      sources.push_back(position);
    }
  }
  const std::vector<std::string> given = labels(sources);
  return node_order(links, {given.begin(), given.end()}, labels(file.outputs));
}

std::vector<Declaration> declared_inputs(const TfliteFile& file) {
  std::vector<Declaration> inputs;
  for (const int input : file.inputs) {
    inputs.push_back({file.tensors[input].value.name, file.tensors[input].dimensions});
  }
  return inputs;
}

class Reader {
public:
  Reader(TfliteFile file, const graph::Shapes& shapes, std::int64_t batch, graph::Transcript* transcript)
      : file_(std::move(file)), sizes_(declared_inputs(file_), shapes, batch), builder_(sizes_.builder()),
        transcriber_(transcript), forms_(file_.tensors.size()) {}

  graph::Graph read() && {
    for (std::size_t position = 0; position < file_.tensors.size(); ++position) {
      const TfliteTensor& tensor = file_.tensors[position];
      if (tensor.value.data && tensor.oddity.empty()) {
        forms_[position].plain = builder_.add_weights(tensor.value);
      }
    }
    for (std::size_t position = 0; position < file_.inputs.size(); ++position) {
      add_input(file_.inputs[position], sizes_.of_input(position));
    }
    for (const std::size_t position : order_of(file_)) {
      add(file_.operators[position]);
    }
    for (const int output : file_.outputs) {
      add_output(output);
    }
    return std::move(builder_).finish();
  }

private:
  [[nodiscard]] bool is_known(int tensor) const { return tensor >= 0 && forms_[tensor].either() >= 0; }

  void add_input(int position, const Shape& shape) {
    const TfliteTensor& tensor = file_.tensors[position];
    if (!tensor.oddity.empty() || tensor.value.data) {
      throw InputError(fmt::format("input '{}' is {}; convert the model with float, uint8 or int8 inputs",
                                   tensor.value.name, tensor.value.data ? "constant" : tensor.oddity));
    }
    graph::Value value = tensor.value;
    value.shape = shape;
    builder_.enter(value.name, "CAST");
    Forms& forms = forms_[position];
    forms.plain = convert(builder_, builder_.add_input(value), encoding_of(tensor));
    if (shape.size() == 4) {
      builder_.enter(value.name, "TRANSPOSE");
      image_form(builder_, forms);
      forms.prefers_image = true;
    }
  }

  void add(const TfliteOperator& called) {
    builder_.enter(operator_name(file_, called), called.op);
    const auto found = operators().find(called.op);
    if (found == operators().end()) {
      return add_unsupported(called, "");
    }
    for (const auto* tensors : {&called.inputs, &called.outputs}) {
      for (const int tensor : *tensors) {
        if (tensor >= 0 && !file_.tensors[tensor].oddity.empty()) {
          return add_unsupported(called, "with a tensor that is " + file_.tensors[tensor].oddity);
        }
      }
    }
    if (std::ranges::any_of(called.inputs, [&](int input) { return input >= 0 && !is_known(input); })) {
      std::ranges::for_each(known_inputs(called), [&](int value) { builder_.keep(value); });
      return;
    }
    try {
      TfliteCall call(builder_, file_, called, forms_);
      found->second(call);
      builder_.require(call.results.size() == called.outputs.size(), "it has too many outputs");
      for (std::size_t output = 0; output < called.outputs.size(); ++output) {
        forms_[called.outputs[output]] = call.results[output];
      }
      transcriber_.add_step(builder_, transcribed(called.inputs), transcribed(called.outputs));
    } catch (const Declined& declined) {
      add_unsupported(called, declined.reason);
    }
  }

  // Gives their keys.
  std::vector<std::string> transcribed(const std::vector<int>& tensors) {
    std::vector<std::string> keys;
    for (const int tensor : tensors) {
      keys.push_back(tensor < 0 ? "" : label_of(file_, tensor));
      if (tensor >= 0) {
        const graph::Value& value = builder_[forms_[tensor].either()];
        const Shape& held = value.shape;
        transcriber_.add_tensor(keys.back(), value,
                                forms_[tensor].prefers_image ? Shape{held[0], held[2], held[3], held[1]}
                                                             : held);
      }
    }
    return keys;
  }

  [[nodiscard]] std::vector<int> known_inputs(const TfliteOperator& called) const {
    std::vector<int> values;
    for (const int input : called.inputs) {
      if (is_known(input)) {
        values.push_back(forms_[input].either());
      }
    }
    return values;
  }

  [[nodiscard]] std::optional<Shape> declared_shape(const TfliteTensor& tensor) const {
    return tensor.oddity.empty() ? sizes_.resolve({tensor.value.name, tensor.dimensions}) : std::nullopt;
  }

  void add_unsupported(const TfliteOperator& called, const std::string& reason) {
    if (std::ranges::none_of(called.outputs,
                             [&](int output) { return declared_shape(file_.tensors[output]).has_value(); })) {
      builder_.add_unsupported_without_output(reason, known_inputs(called));
    }
    for (const int output : called.outputs) {
      const TfliteTensor& tensor = file_.tensors[output];
      if (const std::optional<Shape> shape = declared_shape(tensor)) {
        forms_[output].plain =
            builder_.add_node(graph::Unsupported{reason}, known_inputs(called), *shape, encoding_of(tensor));
        builder_.keep(forms_[output].plain);
      }
    }
  }

  void add_output(int position) {
    const TfliteTensor& tensor = file_.tensors[position];
    const graph::Value& declared = tensor.value;
    if (is_known(position)) {
      transcriber_.add_output(label_of(file_, position));
      builder_.enter(declared.name, "TRANSPOSE");
      const int value = plain_form(builder_, forms_[position]);
      builder_.enter(declared.name, "CAST");
      builder_.add_output(convert(builder_, value, {declared.type, declared.quantisation}), declared.name);
    } else if (std::ranges::none_of(file_.operators, [&](const TfliteOperator& called) {
                 return std::ranges::count(called.outputs, position) > 0;
               })) {
      throw InputError(
          fmt::format("no operator writes the output '{}'; convert the model again", declared.name));
    }
  }

  TfliteFile file_;
  InputSizes sizes_;
  Builder builder_;
  Transcriber transcriber_;
  // By tensor. One that depends on an unsupported operator's output of unknown shape has none.
  std::vector<Forms> forms_;
};

} // namespace

graph::Graph read_tflite(ModelBytes& bytes, const graph::Shapes& shapes, std::int64_t batch,
                         graph::Transcript* transcript) {
  return Reader(parse_tflite(bytes.read_model()), shapes, batch, transcript).read();
}

} // namespace ridgeline::importers::models
