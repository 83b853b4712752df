// Settles the inputs' shapes from what the file declares and what the user passes with `--shape`.
#pragma once

#include "core/network/importers/operations/builder.h"

namespace ridgeline::importers::models {

struct Dimension {
  std::int64_t size = -1; // Negative if the file leaves it open.
  std::string symbol;     // Open dimensions with the same symbol are equal.
};

struct Declaration {
  std::string name;
  std::optional<std::vector<Dimension>> dimensions;
};

class InputSizes {
public:
  // Throws InputError, which says what to pass.
  InputSizes(const std::vector<Declaration>& inputs, const graph::Shapes& given, std::int64_t batch);

  [[nodiscard]] const Shape& of_input(std::size_t position) const { return shapes_.at(position); }
  // The shape that the file declares for another value, if it is whole and still holds for these inputs.
  [[nodiscard]] std::optional<Shape> resolve(const Declaration& declared) const;
  // An empty graph, whose messages say what to pass where the user's shapes may be the cause.
  [[nodiscard]] Builder builder() const;

private:
  // Gives whether it stretches the input's batch.
  bool take(const Declaration& input, const Shape& shape);
  [[nodiscard]] std::optional<Shape> with_symbols(const Declaration& declared) const;

  std::vector<Shape> shapes_;
  std::vector<bool> is_stretched_;
  std::map<std::string, std::int64_t> symbols_;
  std::optional<std::int64_t> stretched_batch_;
  bool is_resized_ = false; // A fixed size, other than a batch of 1, was overridden.
  std::string advice_;
};

} // namespace ridgeline::importers::models
