#include "core/network/importers/transcriber.h"

#include "core/network/importers/operations/arithmetic.h"

namespace ridgeline::importers::models {
namespace {

// Enough for a padding before and after each axis.
constexpr std::int64_t max_numbers = 2 * max_rank;

} // namespace

void Transcriber::add_tensor(const std::string& key, const graph::Value& value, const Shape& shape) {
  if (transcript_ == nullptr || transcript_->tensors.contains(key)) {
    return;
  }
  graph::Transcript::Tensor& tensor = transcript_->tensors[key];
  tensor = {.shape = shape, .type = value.type, .is_constant = value.data != nullptr};
  if (value.data && !value.quantisation && shape == value.shape && graph::elements(shape) <= max_numbers) {
    tensor.numbers.emplace();
    for (std::int64_t i = 0; i < graph::elements(shape); ++i) {
      tensor.numbers->push_back(number_at(value, i));
    }
  }
}

void Transcriber::add_step(const Builder& builder, std::vector<std::string> inputs,
                           std::vector<std::string> outputs) {
  if (transcript_ != nullptr) {
    graph::Transcript::Step& step = transcript_->steps.emplace_back(builder.step());
    step.inputs = std::move(inputs);
    step.outputs = std::move(outputs);
  }
}

void Transcriber::add_output(const std::string& key) {
  if (transcript_ != nullptr) {
    transcript_->outputs.push_back(key);
  }
}

} // namespace ridgeline::importers::models
