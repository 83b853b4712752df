// Reads the index-expression language; docs/tasks.md describes it. This is the length of each row of X:
//
//   Squares[m] += X[m,n] * X[m,n]; Y[m] = sqrt(Squares[m])
#pragma once

#include "core/compiler/tensor/program.h"

#include <map>
#include <string>
#include <vector>

namespace ridgeline::tensor {

inline constexpr std::int64_t max_extent = (std::int64_t{1} << 31) - 1;
inline constexpr double max_elements = 1e15;

struct Source {
  std::string text;
  std::map<std::string, std::int64_t> extents;
  // The shapes of inputs. Any other input is just large enough for its highest index.
  std::map<std::string, std::vector<std::int64_t>> shapes;
  Type type = Type::f32;
  std::map<std::string, Type> types;                              // Of the inputs that have another.
  std::map<std::string, double> paddings;                         // Of the inputs where it is not zero.
  std::map<std::string, std::shared_ptr<const Pattern>> patterns; // Of the sparse inputs.
  bool declares_types = false; // The user gave `types`, so each must name an input.
  // Inputs from `shapes` that come first among the arguments. The others follow in order of first use.
  std::vector<std::string> input_order;
  std::vector<std::string> decoded; // The temporaries that are Tensor::is_decoded.
};

// Throws InputError, with the column where there is one.
[[nodiscard]] Program parse_program(const Source& source);

// The types that a tensor may have, the usual ones first.
[[nodiscard]] std::vector<std::string> type_names();
// The functions of one argument.
[[nodiscard]] std::vector<std::string> unary_function_names();

// Whether `name` stands before brackets in `text`.
[[nodiscard]] bool names_tensor(const std::string& text, const std::string& name);

// A valid expression on one line with standard spacing, so that equal ones have equal text.
[[nodiscard]] std::string tidy(const std::string& text);

} // namespace ridgeline::tensor
