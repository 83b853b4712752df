// Decides whether a kernel's outputs are right. It computes the reference once, and then each check costs one
// pass over the outputs.
#pragma once

#include "core/tensor/reference.h"

#include <optional>
#include <span>

namespace ridgeline::tensor {

// Fills the inputs among a kernel's arguments with seeded random values of normal size.
void fill_inputs(const Program& program, std::span<void* const> arguments, std::uint64_t seed);
// Fills the outputs with a NaN that no arithmetic gives, so that an element left unwritten shows.
void poison_outputs(const Program& program, std::span<void* const> arguments);

class Checker {
public:
  // Reads the inputs among `arguments`. If the whole reference would take longer than `allowance_s` and the
  // program is one sum of products, it settles for a random projection and a sample. Throws InputError if no
  // element of the answer is a finite number.
  Checker(Program program, std::span<void* const> arguments, int threads, std::optional<double> allowance_s);

  // A sentence on how it checks.
  [[nodiscard]] std::string method() const;
  // The first fault in the outputs, if there is one.
  [[nodiscard]] std::optional<std::string> fault(std::span<void* const> arguments) const;

private:
  struct Sample {
    std::int64_t offset = 0;
    double value = 0;
    double error = 0;
  };

  void project(std::size_t axis, int threads);
  void sample();
  template <typename T>
  [[nodiscard]] std::optional<std::string> whole_fault(int tensor, const T* output) const;
  template <typename T>
  [[nodiscard]] std::optional<std::string> projected_fault(int tensor, const T* output) const;

  Program program_;
  std::vector<Values> values_;

  // The projection is the output summed along one axis with these weights. They are empty if it is not in
  // use.
  std::vector<double> weights_;
  std::int64_t weight_stride_ = 1; // Of that axis in the output.
  std::vector<double> projection_;
  double projection_error_ = 0;
  std::vector<Sample> samples_;
};

} // namespace ridgeline::tensor
