// Numbers in and out of constants, changes of type, and elementwise arithmetic and reductions.
#pragma once

#include "core/network/importers/operations/builder.h"

#include <functional>
#include <span>

namespace ridgeline::importers::models {

// Holds every 64-bit integer, which sizes and the ends of slices are.
using Number = long double;
using Numbers = std::span<const Number>;
using Function = std::function<Number(Numbers)>;

// Functions that index expressions lack.
inline constexpr const char* hard_swish_formula = "$0 * min(max($0 * 0.16666667 + 0.5, 0.0), 1.0)";
inline constexpr const char* leaky_relu_formula = "relu($0) + min($0, 0.0) * $1";
inline constexpr const char* tanh_gelu_formula =
    "0.5 * $0 * (1.0 + tanh(0.7978846 * ($0 + 0.044715 * $0 * $0 * $0)))";

[[nodiscard]] bool are_constant(const Builder& builder, const std::vector<int>& values);

// A constant's element, as stored.
[[nodiscard]] Number number_at(const graph::Value& constant, std::int64_t position);
// These decline a value that is not constant. `what` is its role, in the plural: "axes".
[[nodiscard]] Integers integers(const Builder& builder, int value, std::string_view what);
[[nodiscard]] Number scalar(const Builder& builder, int value, std::string_view what);

// A constant whose elements, in order, are `element` of 0, 1, 2… A whole type drops the fraction, and
// saturates.
int tabulate(Builder& builder, const Shape& shape, const Encoding& encoding,
             const std::function<Number(std::int64_t)>& element);
int filled(Builder& builder, const Shape& shape, Number number, Type type = Type::f32);
int integer_list(Builder& builder, const Integers& list);
// `function` of each element of some constants, as stored, which broadcast. It is for what a formula cannot
// state.
int fold(Builder& builder, const std::vector<int>& constants, Type type, const Function& function);

// To or from a quantised type it takes the nearest level, and otherwise it is a cast. A constant with several
// scales has them along `scales_axis`.
int convert(Builder& builder, int x, const Encoding& encoding, int scales_axis = 0);
int as_f32(Builder& builder, int x);
// In its held_type, unless it is quantised.
int as_held(Builder& builder, int x);
// In f32, unless it is f64.
int as_real(Builder& builder, int x);

// A graph::Map, with scalar constants written into the formula; or a constant, if all the inputs are. Unless
// `encoding` is quantised, quantised inputs are converted to f32. With none, it has the first input's.
int map(Builder& builder, std::string_view formula, const std::vector<int>& inputs,
        std::optional<Encoding> encoding = {});

// Distinct and ascending.
[[nodiscard]] std::vector<int> axes_of(const Builder& builder, int x, const Integers& axes);
// It leaves a 1 for each of the axes.
int reduce(Builder& builder, int x, graph::Reduce::Kind kind, const std::vector<int>& axes);

} // namespace ridgeline::importers::models
