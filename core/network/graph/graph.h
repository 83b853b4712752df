// A model as its readers leave it: every shape known, whatever depends on constants alone computed, and each
// operator of the file restated as a few of the plain operations below. Nothing here knows a layout or a
// device. Shapes are logical and row-major, and an image is always [n, c, h, w].
#pragma once

#include "core/base/type.h"
#include "core/compiler/tensor/expr.h"

#include <array>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace ridgeline::graph {

using Shape = std::vector<std::int64_t>; // Empty for a scalar.

[[nodiscard]] std::int64_t elements(const Shape& shape);
// "1x3x224x224", as `--shape` takes it.
[[nodiscard]] std::string to_string(const Shape& shape);

// real = (stored − zero) × scale
struct Quantisation {
  std::vector<float> scales; // One, or for weights one for each output channel or column.
  int zero = 0;

  bool operator==(const Quantisation&) const = default;
};

// Values have the file's types, except that 16-bit reals are computed in f32, so only constants and the
// graph's inputs and outputs have those. A quantised value is u8 or i8, or as a bias i32.
struct Value {
  std::string name;
  Shape shape;
  Type type = Type::f32;
  std::optional<Quantisation> quantisation;
  std::shared_ptr<const std::string> data; // A constant's elements; null for any other value.

  [[nodiscard]] std::int64_t bytes() const { return elements(shape) * size_of(type); }
};

// Over height and width.
struct Window {
  std::array<std::int64_t, 2> size{1, 1};
  std::array<std::int64_t, 2> stride{1, 1};
  std::array<std::int64_t, 2> dilation{1, 1};
  std::array<std::int64_t, 4> pad{}; // Top, left, bottom, right.
};

// X, W[oc, ic/groups, kh, kw], and perhaps Bias[oc]. May be quantised.
struct Conv {
  Window window;
  std::int64_t groups = 1;
};

// X. With no dilation, and less padding than the window on each side. May be quantised, with X's scale.
struct Pool {
  Window window;
  bool is_max = true;
  // The part of `window.pad` that a mean counts, as zeros.
  std::array<std::int64_t, 4> counted_pad{};
};

// A[..., m, k], B[..., k, n], and perhaps Bias[n]. B has either A's leading axes or none. May be quantised.
struct MatMul {
  bool b_transposed = false; // B is [n, k], with no leading axes.
};

// An elementwise formula in the language of index expressions, with $0 to $9 for the inputs: "relu($0)",
// "$0 + $1", "min(max($0, 0.0), 6.0)". Inputs broadcast as in NumPy. It has the output's type, by a cast
// unless that is f32 or f64. Quantised inputs and outputs, which then all have one type, are converted around
// it. It names every input.
struct Map {
  std::string formula;
};

// X. The output has X's rank, with 1 for each of the axes.
struct Reduce {
  enum class Kind : std::uint8_t { sum, mean, max, min, product };
  Kind kind = Kind::sum;
  std::vector<int> axes; // Ascending.

  [[nodiscard]] tensor::Reduction reduction() const;
};

// X, along one axis, of X × beta. May be quantised.
struct Softmax {
  int axis = 0;
  double beta = 1;
  bool zeroes_masked = false; // A line that is all -∞ gives zeros, and not NaNs.
};

// X, Scale and Bias, along the last axis.
struct LayerNorm {
  double epsilon = 1e-5;
};

// X, across an image's channels: X / (bias + alpha / size × the window's sum of X²) ^ beta.
struct Lrn {
  std::int64_t size = 1;
  double alpha = 1e-4;
  double beta = 0.75;
  double bias = 1;
};

// These five only move elements, so their inputs have the output's type and quantisation.

// X, with the output's shape.
struct Reshape {};

// X. The output's axis i is X's axis order[i].
struct Transpose {
  std::vector<int> order;
};

// Any number of inputs.
struct Concat {
  int axis = 0;
};

// X. Along each axis, output[i] = X[start + step × i], and a real zero where that lies outside X. So it is a
// slice, a padding with zeros, or with a step of 0 a broadcast. The ranks are equal.
struct Slice {
  std::vector<std::int64_t> starts;
  std::vector<std::int64_t> steps;
};

// X and Indices, which count from the end if negative. The output has the shape of Indices in place of X's
// axis.
struct Gather {
  int axis = 0;
};

// X, to or from a quantised type. It takes the nearest level.
struct Convert {};

// It stands in the graph so that the nodes after it can still be tuned.
struct Unsupported {
  std::string reason; // Empty if the operator itself is unknown; else such as "with 3 spatial axes".
};

using Operation = std::variant<Conv, Pool, MatMul, Map, Reduce, Softmax, LayerNorm, Lrn, Reshape, Transpose,
                               Concat, Slice, Gather, Convert, Unsupported>;

struct Node {
  std::string name; // The file's, or else its output's. Several nodes may share one.
  std::string op;   // The file's name for the operator: "Conv", "CONV_2D".
  Operation operation;
  std::vector<int> inputs; // Positions in Graph::values.
  // -1 only for an unsupported node whose output's shape is unknown. The nodes that need it are left out,
  // unless they are unsupported too.
  int output = -1;
};

struct Graph {
  std::vector<Value> values;
  std::vector<Node> nodes; // Each after those whose outputs it reads.
  std::vector<int> inputs;
  std::vector<int> outputs; // All of them unless a node is unsupported. Each is written by a node.
  std::string fingerprint;  // Of the file and its external weights.
  std::vector<std::weak_ptr<const std::string>>
      file_weights; // The constants that lie in those files as they are.
  // For each input, whether the user has given it a batch, where the file's is fixed at 1.
  std::vector<bool> is_stretched;
};

// The sizes that the user gives, by input. `batch_size` stands for "?".
using Shapes = std::map<std::string, Shape>;
inline constexpr std::int64_t batch_size = -1;

} // namespace ridgeline::graph
