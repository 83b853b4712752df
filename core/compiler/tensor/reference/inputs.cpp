#include "core/compiler/tensor/reference/inputs.h"

#include "core/base/hash.h"
#include "core/base/integer.h"
#include "core/base/parallel.h"
#include "core/compiler/tensor/reference/elements.h"

#include <array>
#include <cmath>
#include <fmt/format.h>
#include <functional>

namespace ridgeline::tensor {
namespace {

using Kind = Inputs::Kind;

constexpr std::int64_t chunk = 1 << 16;
constexpr int max_scaled_dimensions = 5;

// From 0 up to 1.
double uniform(std::uint64_t key, std::int64_t i) {
  return static_cast<double>(static_cast<std::int64_t>(mixed(key + 0x9e3779b97f4a7c15 * i) >> 11)) * 0x1p-53;
}

// Beside bytes, a real input is a requantisation's scale.
bool is_scale(const Program& program, const Tensor& tensor) {
  return is_real(tensor.type) && tensor.name == "Scale" &&
         std::ranges::any_of(program.tensors, is_byte, &Tensor::type);
}

// The shortest dimension that the tensor's elements pick a place in; 0 for none.
std::int64_t indexed_size(const Program& program, int tensor) {
  std::int64_t size = 0;
  for (const Stage& stage : program.stages) {
    for (const Lookup& lookup : stage.lookups()) {
      size = lookup.tensor == tensor && (size == 0 || lookup.size < size) ? lookup.size : size;
    }
  }
  return size;
}

bool has_computed_indices(const Program& program) {
  return std::ranges::any_of(
      program.stages, [&](const Stage& stage) { return indexed_size(program, stage.write.tensor) > 0; });
}

// Values are uniform from `low` up to `high`, before any scale.
struct Interval {
  double low = -1;
  double high = 1;
};

Interval real_interval(Kind kind, Type type) {
  const double offset = is_half(type) ? 8 : 1000;
  switch (kind) {
  case Kind::positive:
    return {0.25, 2.25};
  case Kind::small:
    return {0x1p-12, 0x1p-8};
  case Kind::near_one:
    return {0.98, 1.02};
  case Kind::offset:
    return {offset - 1, offset + 1};
  case Kind::negative:
    return {-2.25, -0.25};
  default:
    return {};
  }
}

// Whole numbers are small enough that a sum of their products seldom wraps, except to show that none passes
// through a real type.
Interval whole_interval(Kind kind, const Tensor& tensor) {
  const auto lowest = static_cast<double>(lowest_of(tensor.type));
  const auto end = static_cast<double>(highest_of(tensor.type)) + 1;
  const Interval usual{std::max(lowest, -0x1p15), std::min(end, 0x1p15)};
  const double zero = std::isfinite(tensor.padding) ? tensor.padding : 0;
  switch (kind) {
  case Kind::positive:
    return {1, usual.high};
  case Kind::small:
    return {zero, std::min(zero + 2, end)};
  case Kind::near_one:
    return {1, std::min(3.0, end)};
  case Kind::offset:
    return {std::max(0.0, end - std::max(end / 16, 2.0)), end};
  case Kind::negative:
    return {lowest, std::min(lowest + std::max(end / 16, 2.0), end)};
  default:
    return usual;
  }
}

class Filler {
public:
  Filler(const Program& program, int position, std::uint64_t seed, Inputs inputs)
      : tensor_(program.tensors[position]), key_(mixed(mixed(seed) + position)), kind_(inputs.kind),
        is_scale_(is_scale(program, tensor_)) {
    const auto size = static_cast<double>(indexed_size(program, position));
    kind_ = is_scale_ || size > 0 ? Kind::centred : kind_;
    interval_ = size > 0                ? Interval{std::max<double>(-size, lowest_of(tensor_.type)),
                                    std::min<double>(size, highest_of(tensor_.type) + 1)}
                : is_real(tensor_.type) ? real_interval(kind_, tensor_.type)
                                        : whole_interval(kind_, tensor_);
    const auto rank = static_cast<int>(tensor_.shape.size());
    for (int dim = 0; dim < rank && is_real(tensor_.type); ++dim) {
      if (kind_ == Kind::mixed || (kind_ == Kind::scaled && dim == rank - 1 - inputs.dimension)) {
        scaled_.push_back({tensor_.strides()[dim], tensor_.shape[dim]});
      }
    }
    // Scales differ by a factor of a million in all, or by what f16 has room for.
    step_ = std::pow(tensor_.type == Type::f16 ? 16 : 1000,
                     1.0 / static_cast<double>(std::max<std::size_t>(scaled_.size(), 1)));
  }

  template <typename T>
  void fill(T* data, int threads) const {
    const std::int64_t count = tensor_.elements();
    parallel_for(ceil_div(count, chunk), threads, [&](std::int64_t part) {
      fill_part(data, part * chunk, std::min(count, (part + 1) * chunk));
    });
    if constexpr (!std::is_integral_v<T>) {
      const auto place = [&](int draw) {
        return static_cast<std::int64_t>(uniform(~key_, draw) * static_cast<double>(count));
      };
      // In a short tensor that others broadcast, they would leave no finite output to check the scales on.
      const bool has_both = kind_ == Kind::mixed && count >= 64;
      if (kind_ == Kind::lone_infinity || has_both) {
        data[place(0)] = T(key_ % 2 == 0 ? HUGE_VAL : -HUGE_VAL);
      }
      if (kind_ == Kind::lone_nan || has_both) {
        data[place(1)] = T(NAN);
      }
    }
  }

private:
  template <typename T>
  void fill_part(T* data, std::int64_t first, std::int64_t end) const {
    const double width = interval_.high - interval_.low;
    const double zero = std::isfinite(tensor_.padding) ? tensor_.padding : 0;
    for (std::int64_t i = first; i < end; ++i) {
      const double share = uniform(key_, i);
      const bool is_zero = kind_ == Kind::mostly_zeros && uniform(key_ + 1, i) < 0.95;
      if constexpr (std::is_integral_v<T>) {
        // The last term gives an i64 the low bits that a double lacks.
        data[i] = static_cast<T>(
            is_zero ? static_cast<std::int64_t>(zero)
                    : (static_cast<std::int64_t>(interval_.low) + static_cast<std::int64_t>(share * width)) |
                          (width > 0x1p53 ? i % 64 : 0));
      } else {
        double value = is_scale_ ? std::exp2(-8 - 12 * share) : interval_.low + share * width;
        for (const auto& [stride, extent] : scaled_) {
          const double draw = uniform(key_ + 2 + stride, i / stride % extent);
          value *= draw < 1.0 / 3 ? 1 / step_ : draw < 2.0 / 3 ? 1 : step_;
        }
        data[i] = T(is_zero ? 0 : value);
      }
    }
  }

  const Tensor& tensor_;
  std::uint64_t key_;
  Kind kind_;
  bool is_scale_;
  Interval interval_;
  std::vector<std::pair<std::int64_t, std::int64_t>>
      scaled_; // The stride and the extent of each such dimension.
  double step_ = 1;
};

// Random bytes would make one f16 in 32 a NaN or an infinity, and the rest of any size. So where a byte is
// the high one of an f16, it gets an exponent that suits the scale of a block of weights.
void moderate_halves(const Program& program, const Stage& stage, const Expr& expr, int position,
                     std::uint8_t* data) {
  for (const Expr& operand : expr.operands) {
    moderate_halves(program, stage, operand, position, data);
  }
  if (expr.op != Op::f16_from_bytes || expr.operands[1].op != Op::read) {
    return;
  }
  const Access& high = stage.reads[expr.operands[1].read];
  const Tensor& tensor = program.tensors[position];
  if (high.tensor != position || !high.is_affine() || is_padded(high, tensor, stage.axes)) {
    return;
  }
  const Affine offset = offset_of(high, tensor, stage.axes.size());
  const std::function<void(std::size_t, std::int64_t)> visit = [&](std::size_t axis, std::int64_t at) {
    if (axis == stage.axes.size()) {
      data[at] = static_cast<std::uint8_t>((data[at] & 0x8f) | 0x20);
      return;
    }
    for (std::int64_t i = 0; i < (offset.factors[axis] == 0 ? 1 : stage.axes[axis].extent); ++i) {
      visit(axis + 1, at + i * offset.factors[axis]);
    }
  };
  visit(0, offset.offset);
}

} // namespace

std::string Inputs::description() const {
  switch (kind) {
  case Kind::mixed:
    return "inputs of very different scales, a lone NaN and a lone infinity";
  case Kind::scaled:
    return dimension == 0   ? "columns of very different scales"
           : dimension == 1 ? "rows of very different scales"
                            : fmt::format("very different scales along dimension -{}", dimension + 1);
  case Kind::offset:
    return "a large offset on the inputs";
  case Kind::negative:
    return "inputs that are all negative, or at the bottom of their range";
  case Kind::mostly_zeros:
    return "inputs that are mostly zeros";
  case Kind::lone_nan:
    return "a lone NaN in each input";
  case Kind::lone_infinity:
    return "a lone infinity in each input";
  default:
    return "ordinary inputs";
  }
}

std::vector<Inputs> ordinary_inputs(const Program& program) {
  // A long product of other values is zero, and an index that is computed from others is out of range.
  if (std::ranges::count(program.stages, Reduction::product, &Stage::reduction) > 0) {
    return {{Kind::near_one}, {Kind::positive}, {Kind::centred}};
  }
  if (has_computed_indices(program)) {
    return {{Kind::small}, {Kind::near_one}};
  }
  return {{Kind::centred}, {Kind::positive}, {Kind::small}, {Kind::near_one}};
}

std::vector<Inputs> hard_inputs(const Program& program) {
  int rank = -1;
  for (const Tensor& tensor : program.tensors) {
    if (tensor.role == Role::input && is_real(tensor.type) && !is_scale(program, tensor)) {
      rank = std::max(rank, std::min(static_cast<int>(tensor.shape.size()), max_scaled_dimensions));
    }
  }
  std::vector<Inputs> kinds{{Kind::offset}, {Kind::negative}, {Kind::mostly_zeros}};
  for (int dimension = 0; dimension < rank; ++dimension) {
    kinds.insert(kinds.begin(), {Kind::scaled, dimension});
  }
  if (rank >= 0) {
    kinds.insert(kinds.begin(), {{Kind::mixed}, {Kind::lone_nan}, {Kind::lone_infinity}});
  }
  return kinds;
}

void fill_inputs(const Program& program, std::span<void* const> arguments, std::uint64_t seed, Inputs inputs,
                 int threads) {
  for (std::size_t i = 0; const int position : program.arguments()) {
    if (const Tensor& tensor = program.tensors[position]; tensor.role == Role::input) {
      with_elements(tensor.type, arguments[i],
                    [&](auto* data) { Filler(program, position, seed, inputs).fill(data, threads); });
      for (const Stage& stage : is_byte(tensor.type) ? std::span(program.stages) : std::span<const Stage>()) {
        moderate_halves(program, stage, stage.value, position, static_cast<std::uint8_t*>(arguments[i]));
      }
      ++i;
    }
  }
}

} // namespace ridgeline::tensor
