#include "core/network/importers/input_sizes.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <algorithm>

namespace ridgeline::importers::models {
namespace {

// "[batch, 3, 224, 224]"
std::string spelt(const std::vector<Dimension>& dimensions) {
  std::vector<std::string> parts;
  for (const auto& [size, symbol] : dimensions) {
    parts.push_back(size >= 0 ? std::to_string(size) : symbol.empty() ? "?" : symbol);
  }
  return "[" + join(parts, ", ") + "]";
}

// An option that would do, with usual sizes where the file has none.
std::string example(const Declaration& input) {
  const std::vector<Dimension> dimensions = input.dimensions.value_or(std::vector<Dimension>(4));
  const Shape usual = dimensions.size() == 4 ? Shape{1, 3, 224, 224} : Shape{1, 128};
  Shape shape;
  for (const Dimension& dimension : dimensions) {
    shape.push_back(dimension.size > 0 ? dimension.size : usual[std::min(shape.size(), usual.size() - 1)]);
  }
  return "--shape " + shell_quote(input.name + "=" + graph::to_string(shape));
}

} // namespace

InputSizes::InputSizes(const std::vector<Declaration>& inputs, const graph::Shapes& given, std::int64_t batch)
    : shapes_(inputs.size()), is_stretched_(inputs.size()) {
  std::vector<std::string> names;
  for (const Declaration& input : inputs) {
    if (std::ranges::count(names, input.name) > 0) {
      throw InputError(fmt::format("two inputs are named '{}'", input.name));
    }
    names.push_back(input.name);
  }
  for (const auto& [name, asked] : given) {
    const std::size_t position = std::ranges::find(names, name) - names.begin();
    if (position == names.size()) {
      throw InputError("--shape: " + unknown_name("input", name, names));
    }
    shapes_[position] = asked;
    std::ranges::replace(shapes_[position], graph::batch_size, batch);
    is_stretched_[position] = take(inputs[position], shapes_[position]);
  }
  for (std::size_t position = 0; position < inputs.size(); ++position) {
    const Declaration& input = inputs[position];
    if (!given.contains(input.name)) {
      const std::optional<Shape> shape = with_symbols(input);
      if (!shape) {
        throw InputError(
            fmt::format("input '{}' has {}; pass its sizes, such as {}", input.name,
                        input.dimensions ? "an unknown dimension in " + spelt(*input.dimensions) : "no shape",
                        example(input)));
      }
      shapes_[position] = *shape;
    }
    if (!is_sane(shapes_[position]) || graph::elements(shapes_[position]) == 0) {
      throw InputError(
          fmt::format("input '{}' cannot be {}: a tensor has 1 to {} elements and at most {} axes; "
                      "pass other sizes with --shape",
                      input.name, described(shapes_[position]), max_elements, max_rank));
    }
  }
}

bool InputSizes::take(const Declaration& input, const Shape& shape) {
  if (!input.dimensions) {
    return false;
  }
  const std::vector<Dimension>& dimensions = *input.dimensions;
  if (dimensions.size() != shape.size()) {
    throw InputError(fmt::format("input '{}' is {}, so it takes {} sizes and not {}; pass such as {}",
                                 input.name, spelt(dimensions), dimensions.size(), shape.size(),
                                 example(input)));
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto& [size, symbol] = dimensions[axis];
    if (size < 0) {
      symbols_.emplace(symbol, shape[axis]);
      advice_ = advice_.empty() ? "; check the sizes given with --shape" : advice_;
    } else if (axis == 0 && size == 1 && shape[axis] > 1) {
      stretched_batch_ = shape[axis];
      advice_ = fmt::format("; the file's batch is fixed at 1, so export it with a dynamic batch, or pass {}",
                            example(input));
    } else if (size != shape[axis]) {
      is_resized_ = true;
      advice_ = fmt::format("; the file was made for {}", example(input));
    }
  }
  symbols_.erase("");
  return !shape.empty() && dimensions[0].size == 1 && shape[0] > 1;
}

std::optional<Shape> InputSizes::with_symbols(const Declaration& declared) const {
  if (!declared.dimensions) {
    return std::nullopt;
  }
  Shape shape;
  for (const auto& [size, symbol] : *declared.dimensions) {
    if (size < 0 && !symbols_.contains(symbol)) {
      return std::nullopt;
    }
    shape.push_back(size < 0 ? symbols_.at(symbol) : size);
  }
  return shape;
}

std::optional<Shape> InputSizes::resolve(const Declaration& declared) const {
  std::optional<Shape> shape = with_symbols(declared);
  if (!shape || is_resized_) {
    return std::nullopt;
  }
  if (stretched_batch_) {
    if (shape->empty() || shape->front() != 1) {
      return std::nullopt;
    }
    shape->front() = *stretched_batch_;
  }
  return is_sane(*shape) && graph::elements(*shape) > 0 ? shape : std::nullopt;
}

Builder InputSizes::builder() const {
  return {advice_, stretched_batch_, is_stretched_};
}

} // namespace ridgeline::importers::models
