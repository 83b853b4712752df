#include "core/network/importers/tflite/tflite_call.h"

#include "core/network/importers/operations/movement.h"

#include <cmath>

namespace ridgeline::importers::models {

int plain_form(Builder& builder, Forms& forms) {
  if (forms.plain < 0) {
    forms.plain = transpose(builder, forms.image, {0, 2, 3, 1});
  }
  return forms.plain;
}

int image_form(Builder& builder, Forms& forms) {
  if (forms.image < 0) {
    forms.image = transpose(builder, with_rank(builder, forms.plain, 4), {0, 3, 1, 2});
  }
  return forms.image;
}

Encoding encoding_of(const TfliteTensor& tensor) {
  return tensor.value.quantisation ? Encoding{tensor.value.type, tensor.value.quantisation}
                                   : Encoding{held_type(tensor.value.type)};
}

TfliteCall::TfliteCall(Builder& graph, const TfliteFile& file, const TfliteOperator& called,
                       std::vector<Forms>& forms)
    : builder(graph), file_(file), called_(called), forms_(forms) {}

bool TfliteCall::has_input(std::size_t position) const {
  return position < input_count() && called_.inputs[position] >= 0;
}

int TfliteCall::position_of(std::size_t input) const {
  builder.require(has_input(input), "it lacks input number {}", input + 1);
  return called_.inputs[input];
}

const TfliteTensor& TfliteCall::tensor(std::size_t position) const {
  return file_.tensors[position_of(position)];
}

int TfliteCall::form(std::size_t position, int (*make)(Builder&, Forms&)) const {
  const TfliteTensor& declared = tensor(position);
  if (declared.value.quantisation && declared.value.quantisation->scales.size() > 1) {
    Forms real{convert(builder, weights(position), {}, declared.scales_axis)};
    return make(builder, real);
  }
  return make(builder, forms_[position_of(position)]);
}

int TfliteCall::plain(std::size_t position) const {
  return form(position, plain_form);
}

int TfliteCall::image(std::size_t position) const {
  return form(position, image_form);
}

int TfliteCall::weights(std::size_t position) const {
  return plain_form(builder, forms_[position_of(position)]);
}

int TfliteCall::input(std::size_t position, bool as_image) const {
  return as_image ? image(position) : plain(position);
}

int TfliteCall::rank(std::size_t position) const {
  return builder.rank(forms_[position_of(position)].either());
}

Shape TfliteCall::shape(std::size_t position) const {
  const Shape& held = builder.shape(forms_[position_of(position)].either());
  return prefers_image(position) ? Shape{held[0], held[2], held[3], held[1]} : held;
}

bool TfliteCall::prefers_image(std::size_t position) const {
  return forms_[position_of(position)].prefers_image;
}

const TfliteTensor& TfliteCall::output() const {
  builder.require(results.size() < called_.outputs.size(), "it has too few outputs");
  return file_.tensors[called_.outputs[results.size()]];
}

void TfliteCall::give(int value, bool is_image) {
  if (encoding().quantisation || !builder.is_constant(value) || builder[value].quantisation) {
    value = convert(builder, value, encoding());
  }
  results.push_back(is_image ? Forms{.image = value, .prefers_image = true} : Forms{.plain = value});
}

int activated(const TfliteCall& call, int x, std::uint8_t code) {
  struct Clamp {
    const char* formula;
    float low;
    float high;
  };
  static constexpr std::array<Clamp, 3> clamps{
      {{"relu($0)", 0, HUGE_VALF}, {"min(max($0, (-1.0)), 1.0)", -1, 1}, {"min(max($0, 0.0), 6.0)", 0, 6}}};
  if (code == 0) {
    return x;
  }
  if (code > clamps.size()) {
    throw Declined{"with a fused activation that is not a clamp"};
  }
  const Clamp& clamp = clamps[code - 1];
  const Encoding encoding = call.builder.encoding(x);
  if (const auto& quantisation = encoding.quantisation) {
    const auto level = [&](float real) {
      return std::round(real / quantisation->scales.front()) + static_cast<float>(quantisation->zero);
    };
    const float lowest = is_signed(encoding.type) ? -128 : 0;
    if (level(clamp.low) <= lowest && level(clamp.high) >= lowest + 255) {
      return x;
    }
  }
  // Whole numbers must not pass through a real type.
  std::string formula = clamp.formula;
  for (std::size_t at = 0; is_integer(encoding.type) && !encoding.quantisation &&
                           (at = formula.find(".0")) != std::string::npos;) {
    formula.erase(at, 2);
  }
  return map(call.builder, formula, {x}, encoding);
}

} // namespace ridgeline::importers::models
