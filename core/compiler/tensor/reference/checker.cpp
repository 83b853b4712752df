#include "core/compiler/tensor/reference/checker.h"

#include "core/base/clock.h"
#include "core/base/integer.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/compiler/tensor/reference/elements.h"

#include <bit>
#include <fmt/format.h>
#include <random>
#include <utility>

namespace ridgeline::tensor {
namespace {

// Of the reference's work on one tile, so that it stays in the cache.
constexpr double max_tile_elements = 1 << 18;
constexpr double max_kept_elements = 1 << 23;
constexpr double usual_samples = 32;
constexpr double min_samples = 4;
constexpr double max_samples = 512;
constexpr std::int64_t max_suspects = 8;
// With so many elements, it is no accident if all of them saturate.
constexpr std::int64_t many_elements = 256;

template <typename T>
using Bits = std::tuple_element_t<std::countr_zero(sizeof(T)),
                                  std::tuple<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>>;
template <typename T>
constexpr Bits<T> poison = static_cast<Bits<T>>(sizeof(T) == 8   ? 0x7ffda5a5a5a5a5a5
                                                : sizeof(T) == 4 ? 0x7fd5a5a5
                                                                 : 0x7fd5);

template <typename T>
bool is_poison(T element) {
  return std::bit_cast<Bits<T>>(element) == poison<T>;
}

Box element_box(const Tensor& tensor, std::int64_t offset) {
  Box box;
  for (const std::int64_t stride : tensor.strides()) {
    box.ranges.push_back({offset / stride, offset / stride});
    offset %= stride;
  }
  return box;
}

std::string element_name(const Tensor& tensor, std::int64_t offset) {
  std::vector<std::string> indices;
  for (const Range& range : element_box(tensor, offset).ranges) {
    indices.push_back(std::to_string(range.low));
  }
  return tensor.name + "[" + join(indices, ",") + "]";
}

// Halves the whole, each time along the dimension that saves the most, until a tile is small or halving stops
// paying: the tiles of a softmax's row would each need the whole row.
Box tile_shape(const Reference& reference, int tensor, double max_s) {
  Box box = Box::whole(reference.program().tensors[tensor]);
  for (Reference::Cost cost = reference.cost(tensor, box);
       cost.elements > max_tile_elements || cost.time_s > max_s;) {
    std::optional<Box> best;
    double best_s = HUGE_VAL;
    for (std::size_t dim = 0; dim < box.ranges.size(); ++dim) {
      Box half = box;
      half.ranges[dim].high /= 2;
      // For the whole box, with a small bonus that keeps tiles square.
      const auto extent = static_cast<double>(box.extent(dim));
      const double time_s = reference.cost(tensor, half).time_s * extent /
                            static_cast<double>(half.extent(dim)) * (1 - 1e-3 * std::log(extent));
      if (extent > 1 && time_s < best_s) {
        best = half;
        best_s = time_s;
      }
    }
    if (!best || best_s > 1.5 * cost.time_s) {
      break;
    }
    box = *best;
    cost = reference.cost(tensor, box);
  }
  return box;
}

} // namespace

void poison_outputs(const Program& program, std::span<void* const> arguments) {
  for (std::size_t i = 0; const int position : program.arguments()) {
    if (const Tensor& tensor = program.tensors[position]; tensor.role == Role::output) {
      with_elements(tensor.type, arguments[i], [&]<typename T>(T* data) {
        std::fill_n(data, tensor.elements(), std::bit_cast<T>(poison<T>));
      });
    }
    ++i;
  }
}

struct Checker::Comparison {
  std::optional<std::string> fault;
  double squared_difference = 0;
  double squared_reference = 0;

  template <typename T>
  void add(const Tensor& tensor, std::int64_t first, const T* found, std::span<const Expected> expected) {
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const auto [bits, tolerance] = expected[i];
      const auto value = static_cast<double>(found[i]);
      double wanted = bits;
      bool is_right = std::abs(value - wanted) <= tolerance;
      if constexpr (std::is_integral_v<T>) {
        wanted = tolerance == 0 ? static_cast<double>(std::bit_cast<std::int64_t>(bits)) : wanted;
        is_right = tolerance == 0 ? found[i] == std::bit_cast<std::int64_t>(bits)
                                  : is_right || tolerance == unknown_error;
      } else if (!is_right) {
        is_right = !is_poison(found[i]) && (tolerance == unknown_error || value == wanted ||
                                            (std::isnan(value) && std::isnan(wanted)));
      }
      if (tolerance < unknown_error && std::isfinite(value - wanted)) {
        squared_difference += (value - wanted) * (value - wanted);
        squared_reference += wanted * wanted;
      }
      if (!is_right && !fault) {
        fault = element_name(tensor, first + static_cast<std::int64_t>(i)) + complaint(found[i], expected[i]);
      }
    }
  }

  template <typename T>
  static std::string complaint(T found, Expected expected) {
    // Among bytes the poison is a value like any other.
    if (sizeof(T) > 1 && is_poison(found)) {
      return " was never written";
    }
    if constexpr (std::is_integral_v<T>) {
      if (expected.tolerance == 0) {
        return fmt::format(" is {}, but should be {}", std::int64_t{found},
                           std::bit_cast<std::int64_t>(expected.value));
      }
    }
    return fmt::format(" is {:.9g}, but should be {:.9g}{}", static_cast<double>(found), expected.value,
                       expected.tolerance > 0 ? fmt::format(" ± {:.2g}", expected.tolerance) : "");
  }
};

Checker::Checker(Program program, std::span<void* const> arguments, int threads,
                 std::optional<double> allowance_s, bool may_drift)
    : reference_(std::move(program), arguments, may_drift), threads_(threads) {
  const std::vector<Tensor>& tensors = reference_.program().tensors;
  std::ranges::copy_if(reference_.program().arguments(), std::back_inserter(outputs_),
                       [&](int tensor) { return tensors[tensor].role == Role::output; });
  const auto shares = static_cast<double>(outputs_.size());
  for (const int tensor : outputs_) {
    keep_tiles(tensor, allowance_s.value_or(HUGE_VAL) * threads / shares, max_kept_elements / shares);
  }
  const double start_s = now_s();
  parallel_for(std::ssize(tiles_), threads, [&](std::int64_t i) {
    tiles_[i].expected = expected_in(tiles_[i], tiles_.size() == 1 ? threads : 1);
  });
  // The cost model's guesses are scaled to what the kept tiles took.
  const double took_s = now_s() - start_s;
  double kept_s = 0;
  for (const Tile& tile : tiles_) {
    kept_s += reference_.cost(tile.tensor, tile.box).time_s;
  }
  for (const int tensor : outputs_) {
    count(tensor);
    const Box size = tile_shape(reference_, tensor, HUGE_VAL);
    whole_s_ += took_s * reference_.cost(tensor, size).time_s / kept_s *
                static_cast<double>(tensors[tensor].elements()) / static_cast<double>(size.elements());
  }
}

std::vector<Checker::Tile> Checker::all_tiles(int tensor) const {
  const std::vector<std::int64_t>& shape = reference_.program().tensors[tensor].shape;
  const Box size = tile_shape(reference_, tensor, HUGE_VAL);
  std::vector<Tile> tiles{{tensor}};
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    for (const Tile& outer : std::exchange(tiles, {})) {
      for (std::int64_t low = 0; low < shape[dim]; low += size.extent(dim)) {
        tiles.emplace_back(outer).box.ranges.push_back(
            {low, std::min(low + size.extent(dim), shape[dim]) - 1});
      }
    }
  }
  return tiles;
}

void Checker::keep_tiles(int tensor, double allowance_s, double max_elements) {
  const Tensor& output = reference_.program().tensors[tensor];
  const Box size = tile_shape(reference_, tensor, allowance_s / usual_samples);
  const auto elements = static_cast<double>(size.elements());
  const double samples =
      std::clamp(std::min(allowance_s / reference_.cost(tensor, size).time_s, max_elements / elements),
                 min_samples, max_samples);
  const auto all = static_cast<double>(output.elements());
  if (all <= samples * elements ||
      (all <= max_elements && reference_.cost(tensor, Box::whole(output)).time_s <= allowance_s)) {
    std::ranges::move(all_tiles(tensor), std::back_inserter(tiles_));
    return;
  }
  coverage_.is_whole = false;
  std::mt19937_64 random(1);
  for (int i = 0; i < static_cast<int>(samples); ++i) {
    // Along each dimension: at its start, at its end or anywhere. The first two tiles are opposite corners.
    Box& box = tiles_.emplace_back(Tile{tensor, size}).box;
    for (std::size_t dim = 0; dim < box.ranges.size(); ++dim) {
      const std::int64_t last = output.shape[dim] - size.extent(dim);
      const std::uint64_t kind = i < 2 ? i : random() % 4;
      const auto low = static_cast<std::int64_t>(kind == 0 ? 0 : kind == 1 ? last : random() % (last + 1));
      box.ranges[dim] = {low, low + size.extent(dim) - 1};
    }
  }
}

std::vector<Checker::Expected> Checker::expected_in(const Tile& tile, int threads) const {
  const bool is_whole = is_integer(reference_.program().tensors[tile.tensor].type);
  const std::vector<Bounded> elements = reference_.compute(tile.tensor, tile.box, threads);
  std::vector<Expected> expected(elements.size());
  std::ranges::transform(elements, expected.begin(), [&](const Bounded& element) {
    return Expected{is_whole && element.error == 0 ? std::bit_cast<double>(element.whole) : element.value,
                    element.is_known() ? margin * element.error : unknown_error};
  });
  return expected;
}

void Checker::count(int tensor) {
  const Tensor& output = reference_.program().tensors[tensor];
  const Stage& last = *std::ranges::find(reference_.program().stages, tensor,
                                         [](const Stage& stage) { return stage.write.tensor; });
  const bool may_saturate = is_byte(output.type) && is_real(last.value.type) && last.value.op != Op::cast;
  const std::int64_t lowest = output.type == Type::i8 ? INT8_MIN : 0;
  std::int64_t elements = 0;
  std::int64_t unknown = 0;
  std::int64_t saturated = 0;
  for (const Tile& tile : tiles_) {
    for (const auto& [value, tolerance] :
         tile.tensor == tensor ? std::span(tile.expected) : std::span<const Expected>()) {
      ++elements;
      unknown += tolerance == unknown_error ? 1 : 0;
      coverage_.special += is_real(output.type) && !std::isfinite(value) ? 1 : 0;
      const std::int64_t level = std::bit_cast<std::int64_t>(value);
      saturated += may_saturate && tolerance == 0 && (level == lowest || level == lowest + UINT8_MAX) ? 1 : 0;
    }
  }
  coverage_.elements += elements;
  coverage_.unknown += unknown;
  if (unknown == elements) {
    coverage_.useless_output =
        fmt::format("on random inputs no element of {} is a finite number that can be checked", output.name);
  } else if (saturated == elements && elements >= many_elements) {
    coverage_.useless_output = fmt::format(
        "on random inputs every element of {} is past the range of {}, so no kernel can be checked; "
        "give a smaller scale, or the inputs' zero points",
        output.name, to_string(output.type));
  }
}

const void* Checker::data_of(int tensor, std::span<void* const> arguments) const {
  return arguments[arguments.size() - (outputs_.end() - std::ranges::find(outputs_, tensor))];
}

Checker::Comparison Checker::compare(const Tile& tile, std::span<void* const> arguments, int threads) const {
  const Tensor& output = reference_.program().tensors[tile.tensor];
  const std::vector<Expected> fresh =
      tile.expected.empty() ? expected_in(tile, threads) : std::vector<Expected>();
  const std::span expected(tile.expected.empty() ? fresh : tile.expected);
  Comparison comparison;
  with_elements(output.type, data_of(tile.tensor, arguments), [&](const auto* data) {
    for_rows(tile.box, Box::whole(output), [&](std::int64_t offset, std::int64_t own, std::int64_t length) {
      comparison.add(output, offset, data + offset, expected.subspan(own, length));
    });
  });
  return comparison;
}

Verdict Checker::compare(const std::vector<Tile>& tiles, std::span<void* const> arguments) const {
  std::vector<Comparison> parts(tiles.size());
  // Starting a thread takes as long as comparing a small output.
  const bool is_light = !tiles.empty() && !tiles.front().expected.empty() && coverage_.elements < 1 << 18;
  parallel_for(std::ssize(tiles), is_light ? 1 : threads_, [&](std::int64_t i) {
    parts[i] = compare(tiles[i], arguments, tiles.size() == 1 ? threads_ : 1);
  });
  Comparison all;
  for (const Comparison& part : parts) {
    all.fault = all.fault ? all.fault : part.fault;
    all.squared_difference += part.squared_difference;
    all.squared_reference += part.squared_reference;
  }
  const double ratio =
      all.squared_difference == 0 ? 0 : std::sqrt(all.squared_difference / all.squared_reference);
  return {all.fault, std::isfinite(ratio) ? std::optional(ratio) : std::nullopt};
}

// Some of the elements that are poison or not finite, from all over the output. The first is the first real
// poison.
std::vector<Checker::Tile> Checker::suspects(int tensor, std::span<void* const> arguments) const {
  const Tensor& output = reference_.program().tensors[tensor];
  std::vector<std::int64_t> offsets;
  with_elements(output.type, data_of(tensor, arguments), [&]<typename T>(const T* data) {
    // Every `step`th of them is kept, and the step doubles whenever that is too many.
    std::int64_t step = 1;
    for (std::int64_t i = 0, seen = 0, count = sizeof(T) > 1 ? output.elements() : 0; i < count; ++i) {
      if (std::is_integral_v<T> ? !is_poison(data[i]) : std::isfinite(static_cast<double>(data[i]))) {
        continue;
      }
      if (!std::is_integral_v<T> && is_poison(data[i])) {
        offsets = {i};
        return;
      }
      if (seen++ % step == 0) {
        offsets.push_back(i);
      }
      if (std::ssize(offsets) == 2 * max_suspects) {
        for (std::int64_t kept = 0; kept < max_suspects; ++kept) {
          offsets[kept] = offsets[2 * kept];
        }
        offsets.resize(max_suspects);
        step *= 2;
      }
    }
  });
  std::vector<Tile> tiles;
  for (const std::int64_t offset : offsets) {
    tiles.push_back({tensor, element_box(output, offset)});
  }
  return tiles;
}

Verdict Checker::check(std::span<void* const> arguments) const {
  Verdict verdict = compare(tiles_, arguments);
  for (const int tensor : outputs_) {
    if (!coverage_.is_whole && !verdict.fault) {
      verdict.fault = compare(suspects(tensor, arguments), arguments).fault;
    }
  }
  return verdict;
}

Verdict Checker::check_whole(std::span<void* const> arguments, double share) const {
  if (coverage_.is_whole) {
    return check(arguments);
  }
  std::vector<Tile> tiles;
  for (const int tensor : outputs_) {
    std::ranges::move(all_tiles(tensor), std::back_inserter(tiles));
  }
  if (share < 1) {
    std::ranges::shuffle(tiles, std::mt19937_64(2));
    tiles.resize(static_cast<std::size_t>(share * static_cast<double>(tiles.size())));
  }
  return compare(tiles, arguments);
}

} // namespace ridgeline::tensor
