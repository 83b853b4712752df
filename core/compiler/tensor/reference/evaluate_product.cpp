// Each element's error follows from its row of one factor and its column of the other, which is the accuracy
// rule of docs/accuracy.md. So only the values need a product of matrices.
#include "core/base/integer.h"
#include "core/base/parallel.h"
#include "core/compiler/tensor/reference/elements.h"
#include "core/compiler/tensor/reference/evaluate.h"

#include <array>
#include <utility>

namespace ridgeline::tensor {
namespace {

constexpr std::int64_t tile_rows = 4;
constexpr std::int64_t tile_columns = 16;
constexpr std::int64_t block_terms = 256;
constexpr std::int64_t block_lines = 256; // Rows, and columns.

enum Group : std::uint8_t { batch, rows, columns, terms };
using Groups = std::array<std::vector<std::size_t>, 4>;
using Point = std::vector<std::int64_t>;

Groups group_axes(const Stage& stage, const std::vector<Shifted>& factors) {
  Groups groups;
  for (std::size_t axis = 0; axis < stage.axes.size(); ++axis) {
    const bool in_second = factors[1].read.uses(axis);
    groups[stage.axes[axis].reduced     ? terms
           : !in_second                 ? rows
           : factors[0].read.uses(axis) ? batch
                                        : columns]
        .push_back(axis);
  }
  return groups;
}

std::int64_t extent_of(const Stage& stage, const std::vector<std::size_t>& axes) {
  std::int64_t count = 1;
  for (const std::size_t axis : axes) {
    count *= stage.axes[axis].extent;
  }
  return count;
}

// A stretch of one group's points.
struct Stretch {
  const Stage& stage;
  const std::vector<std::size_t>& axes;
  std::int64_t first = 0;
  std::int64_t count = 1;

  // What each point adds to an index.
  [[nodiscard]] std::vector<std::int64_t> steps(const Affine& index) const {
    std::vector<std::int64_t> result(count);
    Point digits(axes.size());
    std::int64_t value = 0;
    std::int64_t rest = first;
    for (std::size_t i = axes.size(); i-- > 0;) {
      digits[i] = rest % stage.axes[axes[i]].extent;
      rest /= stage.axes[axes[i]].extent;
      value += digits[i] * index.factors[axes[i]];
    }
    for (std::int64_t& step : result) {
      step = value;
      for (std::size_t i = axes.size(); i-- > 0; digits[i] = 0) {
        value += index.factors[axes[i]];
        if (++digits[i] < stage.axes[axes[i]].extent) {
          break;
        }
        value -= digits[i] * index.factors[axes[i]];
      }
    }
    return result;
  }
};

// Sums over one row or column. The fourth powers are of the values over `scale`, so that none underflows.
struct Norms {
  double scale = 0;
  double fourths = 0;
  double squares = 0;
  double squared_errors = 0;
  bool is_special = false; // It has a NaN or an infinity.

  void add(std::span<const double> line) {
    double largest = 0;
    double sum = 0;
#pragma omp simd reduction(max : largest) reduction(+ : sum)
    for (std::size_t i = 0; i < line.size(); ++i) {
      largest = std::max(largest, std::abs(line[i]));
      sum += line[i] * line[i];
    }
    is_special = is_special || !std::isfinite(sum);
    squares += sum;
    if (largest > scale) {
      fourths *= std::pow(std::exchange(scale, largest) / largest, 4);
    }
    const double inverse = scale > 1e-300 ? 1 / scale : 0;
    sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t i = 0; i < line.size(); ++i) {
      const double square = (line[i] * inverse) * (line[i] * inverse);
      sum += square * square;
    }
    fourths += sum;
  }
  // For two lines, the product of these bounds the root of the sum of the terms' squares.
  [[nodiscard]] double spread() const { return scale * std::sqrt(std::sqrt(fourths)); }
};

enum Mark : std::uint8_t { present, padding, absent };

// A block of one factor: some rows or columns, each a line of the block's terms.
class Factor {
public:
  Factor(const Shifted& factor, const Region& region, const Stage& stage, const Stretch& sample,
         const Stretch& lines)
      : factor_(factor), region_(region), tensor_(*region.tensor), count_(lines.count), norms_(count_) {
    indices_.push_back(region.offset_of(factor.read, stage.axes.size()));
    if (is_padded(factor.read, tensor_, stage.axes) || tensor_.pattern) {
      std::ranges::transform(factor.read.indices, std::back_inserter(indices_), &Index::affine);
    }
    for (const Affine& index : indices_) {
      const std::int64_t start = index.offset + sample.steps(index).front();
      for (std::int64_t& step : starts_.emplace_back(lines.steps(index))) {
        step += start;
      }
    }
  }

  void load(const Stretch& stretch) {
    length_ = stretch.count;
    std::vector<std::vector<std::int64_t>> steps;
    for (const Affine& index : indices_) {
      steps.push_back(stretch.steps(index));
    }
    values_.assign(round_up(count_, tile_columns) * length_, 0);
    marks_.assign(count_ * length_, present);
    for (std::size_t i = 1; i < indices_.size(); ++i) {
      mark_padding(starts_[i], steps[i], tensor_.shape[i - 1]);
    }
    for (std::int64_t i = 0; tensor_.pattern && i < count_ * length_; ++i) {
      const bool has = tensor_.pattern->has(starts_[1][i / length_] + steps[1][i % length_],
                                            starts_[2][i / length_] + steps[2][i % length_]);
      marks_[i] = has ? present : absent;
    }
    if (region_.input != nullptr && tensor_.type != Type::boolean) {
      with_elements(tensor_.type, region_.input, [&](const auto* data) {
        gather(steps[0], [&](std::int64_t offset, Norms&) { return static_cast<double>(data[offset]); });
      });
    } else {
      gather(steps[0], [&](std::int64_t offset, Norms& norms) {
        const Bounded element = region_.at(offset);
        norms.squared_errors += element.error * element.error;
        return element.value;
      });
    }
  }

  [[nodiscard]] const double* line(std::int64_t i) const { return &values_[i * length_]; }
  [[nodiscard]] const Mark* marks(std::int64_t i) const { return &marks_[i * length_]; }
  [[nodiscard]] const Norms& norms(std::int64_t i) const { return norms_[i]; }

private:
  void mark_padding(const std::vector<std::int64_t>& starts, const std::vector<std::int64_t>& steps,
                    std::int64_t size) {
    const auto [minimum, maximum] = std::ranges::minmax(steps);
    for (std::int64_t i = 0; i < count_; ++i) {
      for (std::int64_t k = 0; (starts[i] + minimum < 0 || starts[i] + maximum >= size) && k < length_; ++k) {
        const bool is_outside = starts[i] + steps[k] < 0 || starts[i] + steps[k] >= size;
        marks_[i * length_ + k] = is_outside ? padding : marks_[i * length_ + k];
      }
    }
  }

  template <typename Read>
  void gather(const std::vector<std::int64_t>& steps, Read read) {
    const auto zero = static_cast<double>(factor_.zero);
    for (std::int64_t i = 0; i < count_; ++i) {
      double* line = &values_[i * length_];
      const Mark* mark = marks(i);
      for (std::int64_t k = 0, start = starts_[0][i]; k < length_; ++k) {
        line[k] = mark[k] == present   ? read(start + steps[k], norms_[i]) - zero
                  : mark[k] == padding ? tensor_.padding - zero
                                       : 0;
      }
      norms_[i].add({line, static_cast<std::size_t>(length_)});
    }
  }

  const Shifted& factor_;
  const Region& region_;
  const Tensor& tensor_;
  std::int64_t count_;
  std::int64_t length_ = 0;
  std::vector<Affine> indices_; // The offset, and then each dimension's index if the read can miss.
  std::vector<std::vector<std::int64_t>> starts_; // For each of those, and each line.
  std::vector<Norms> norms_;
  std::vector<double> values_;
  std::vector<Mark> marks_;
};

// Adds the products of `count` rows with one panel of columns, which has `tile_columns` values for each term.
#if defined(__x86_64__) && !defined(RIDGELINE_NO_CLONES)
__attribute__((target_clones("avx512f", "fma", "default")))
#endif
void add_panel(const double* left, const double* panel, std::int64_t count, std::int64_t length, double* sums,
               std::int64_t pitch) {
  for (std::int64_t first = 0; first < count; first += tile_rows) {
    std::array<std::array<double, tile_columns>, tile_rows> tile{};
    for (std::int64_t k = 0; k < length; ++k) {
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < tile_rows; ++i) {
        const double value = left[(first + i) * length + k];
#pragma omp simd
        for (std::int64_t j = 0; j < tile_columns; ++j) {
          tile[i][j] += value * panel[k * tile_columns + j];
        }
      }
    }
    for (std::int64_t i = 0; i < tile_rows; ++i) {
      for (std::int64_t j = 0; j < tile_columns; ++j) {
        sums[(first + i) * pitch + j] += tile[i][j];
      }
    }
  }
}

// Some rows by some columns, of one of the batch's matrices.
class Block {
public:
  Block(const Evaluation& work, const std::vector<Shifted>& factors, const Groups& groups,
        const Stretch& sample, const Stretch& down, const Stretch& across)
      : work_(work), groups_(groups), sample_(sample), down_(down), across_(across),
        left_(factors[0], work.regions[factors[0].read.tensor], work.stage, sample, down),
        right_(factors[1], work.regions[factors[1].read.tensor], work.stage, sample, across),
        pitch_(round_up(across.count, tile_columns)), sums_(round_up(down.count, tile_rows) * pitch_) {}

  void compute() {
    const std::int64_t count = extent_of(work_.stage, groups_[terms]);
    for (std::int64_t first = 0; first < count; first += block_terms) {
      const Stretch stretch{work_.stage, groups_[terms], first, std::min(block_terms, count - first)};
      left_.load(stretch);
      right_.load(stretch);
      add_terms(stretch.count);
    }
    write(static_cast<double>(count));
  }

private:
  void add_terms(std::int64_t length) {
    // Term by term where a sum is a NaN or an infinity, since it then matters which terms there are.
    std::vector<std::pair<std::int64_t, double>> special_sums;
    for (std::int64_t i = 0; i < down_.count; ++i) {
      for (std::int64_t j = 0; j < across_.count; ++j) {
        if (left_.norms(i).is_special || right_.norms(j).is_special) {
          special_sums.emplace_back(i * pitch_ + j, special_sum(i, j, length));
        }
      }
    }
    std::vector<double> panel(length * tile_columns);
    for (std::int64_t first = 0; first < across_.count; first += tile_columns) {
      for (std::int64_t i = 0; i < length * tile_columns; ++i) {
        panel[i] = right_.line(first + i % tile_columns)[i / tile_columns];
      }
      add_panel(left_.line(0), panel.data(), down_.count, length, &sums_[first], pitch_);
    }
    for (const auto& [offset, sum] : special_sums) {
      sums_[offset] = sum;
    }
  }

  double special_sum(std::int64_t i, std::int64_t j, std::int64_t length) {
    double sum = sums_[i * pitch_ + j];
    doubts_.resize(sums_.size());
    for (std::int64_t k = 0; k < length; ++k) {
      const Mark mark = std::max(left_.marks(i)[k], right_.marks(j)[k]);
      const double term = mark == absent ? 0 : left_.line(i)[k] * right_.line(j)[k];
      // A kernel may leave out a term that padding makes zero.
      if ((mark == padding && !std::isfinite(term)) || (std::isinf(term) && term == -sum)) {
        doubts_[i * pitch_ + j] = true;
      }
      sum += term;
    }
    return sum;
  }

  void write(double count) {
    const Stage& stage = work_.stage;
    Region& result = work_.regions[stage.write.tensor];
    const Affine offset = result.offset_of(stage.write, stage.axes.size());
    const std::int64_t start = offset.offset + sample_.steps(offset).front();
    const std::vector<std::int64_t> row_steps = down_.steps(offset);
    const std::vector<std::int64_t> column_steps = across_.steps(offset);
    const Type type = stage.value.type;
    const Rounding rounding(type);
    std::vector<double> spreads;
    for (std::int64_t j = 0; j < across_.count; ++j) {
      spreads.push_back(right_.norms(j).spread());
    }
    for (std::int64_t i = 0; i < down_.count; ++i) {
      const Norms& a = left_.norms(i);
      const double spread = a.spread();
      for (std::int64_t j = 0; j < across_.count; ++j) {
        const Norms& b = right_.norms(j);
        const double sum = sums_[i * pitch_ + j];
        const bool are_exact = a.squared_errors + b.squared_errors == 0;
        Bounded element{sum, unknown_error};
        if (is_integer(type)) {
          element = are_exact ? exactly(wrapped(type, static_cast<std::int64_t>(sum))) : element;
        } else if (!a.is_special && !b.is_special) {
          const double carried = are_exact ? 0
                                           : std::sqrt(a.squared_errors * b.squares) +
                                                 std::sqrt(b.squared_errors * (a.squares + a.squared_errors));
          const double quantised =
              work_.stage.may_quantise ? (std::abs(sum) + spread * spreads[j]) / quantised_levels : 0;
          element = rounding.sum(sum, spread * spreads[j], carried + quantised, count, work_.drift);
        } else if (!std::isfinite(sum) && !doubts_[i * pitch_ + j] &&
                   (are_exact || std::isnan(a.squares + b.squares))) {
          element.error = std::isfinite(a.squared_errors + b.squared_errors) ? 0 : unknown_error;
        } else if (std::isfinite(sum) && !doubts_[i * pitch_ + j] && are_exact) {
          // What is not finite lies outside a pattern. The norms say nothing, so only that is checked.
          element.error = rounding.largest;
        }
        result.values[start + row_steps[i] + column_steps[j]] = stored(element, type, result.tensor->type);
      }
    }
  }

  const Evaluation& work_;
  const Groups& groups_;
  const Stretch& sample_;
  const Stretch& down_;
  const Stretch& across_;
  Factor left_;
  Factor right_;
  std::int64_t pitch_;
  std::vector<double> sums_;
  std::vector<bool> doubts_; // For each sum, once one is special: right kernels may differ in it.
};

} // namespace

bool is_product(const Stage& stage, const std::vector<Tensor>& tensors) {
  const std::vector<Shifted> factors = shifted_factors(stage);
  // A sum of whole numbers must stay exact in a double.
  long double largest = 1;
  for (const Axis& axis : stage.axes) {
    largest *= axis.reduced ? axis.extent : 1;
  }
  for (const Shifted& factor : factors) {
    const Type type = tensors[factor.read.tensor].type;
    largest *= is_real(type) ? 0 : highest_of(type) + 1 + std::abs(factor.zero);
  }
  return !factors.empty() && largest < 0x1p53 && std::ranges::all_of(stage.reads, &Access::is_affine);
}

double product_cost_ns(const Stage& stage) {
  const Groups groups = group_axes(stage, shifted_factors(stage));
  const auto extent = [&](Group group) { return static_cast<double>(extent_of(stage, groups[group])); };
  const double m = extent(rows);
  const double n = extent(columns);
  const double loads = m * std::ceil(n / block_lines) + n * std::ceil(m / block_lines);
  return extent(batch) *
         (3000 + 8 * m * n + extent(terms) * (2 * loads + 0.06 * (m + tile_rows) * (n + tile_columns)));
}

void evaluate_product(const Evaluation& work) {
  const Stage& stage = work.stage;
  const std::vector<Shifted> factors = shifted_factors(stage);
  const Groups groups = group_axes(stage, factors);
  const std::int64_t m = extent_of(stage, groups[rows]);
  const std::int64_t n = extent_of(stage, groups[columns]);
  const std::int64_t down = ceil_div(m, block_lines);
  const std::int64_t across = ceil_div(n, block_lines);
  parallel_for(extent_of(stage, groups[batch]) * down * across, work.threads, [&](std::int64_t job) {
    const std::int64_t row = job / across % down * block_lines;
    const std::int64_t column = job % across * block_lines;
    Block(work, factors, groups, {stage, groups[batch], job / across / down},
          {stage, groups[rows], row, std::min(block_lines, m - row)},
          {stage, groups[columns], column, std::min(block_lines, n - column)})
        .compute();
  });
}

} // namespace ridgeline::tensor
