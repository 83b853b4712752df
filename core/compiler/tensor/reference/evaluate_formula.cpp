#include "core/base/integer.h"
#include "core/base/parallel.h"
#include "core/compiler/tensor/reference/evaluate.h"

#include <array>

namespace ridgeline::tensor {
namespace {

constexpr std::int64_t run_length = 256;
using Run = std::array<Bounded, run_length>;

struct RunAxis {
  std::size_t axis = 0;
  double cost_ns = unknown_error; // For each point.
};

// A long axis that is the last of its reads' dimensions.
RunAxis choose_run_axis(const Stage& stage) {
  RunAxis best;
  for (std::size_t axis = 0; axis < stage.axes.size(); ++axis) {
    double cost_ns = 60.0 / static_cast<double>(std::min(stage.axes[axis].extent, run_length));
    for (const Access& read : stage.reads) {
      cost_ns += !read.is_affine() ? 20 : read.uses(axis) && !read.indices.back().uses(axis) ? 2 : 1;
    }
    if (cost_ns < best.cost_ns) {
      best = {axis, cost_ns};
    }
  }
  return best;
}

double operations_ns(const Expr& expr) {
  double cost_ns = expr.op >= Op::exp ? 20 : expr.operands.empty() ? 0 : 3;
  for (const Expr& operand : expr.operands) {
    cost_ns += operations_ns(operand);
  }
  return cost_ns;
}

// A sum or a product of real terms, in any order.
struct Accumulator {
  double total = 0;
  double special = 0; // The sum of the infinite terms.
  double spread = 0;  // For a sum, that of the terms' squares. For a product, how far it may grow.
  double shrink = 1;  // How far a product may shrink.
  double carried = 0; // For a product, it is relative.
  bool has_nan = false;

  void add(Bounded term) {
    if (std::isfinite(term.value)) {
      total += term.value;
      spread += term.value * term.value;
    } else {
      (std::isnan(term.value) ? total : special) += term.value;
    }
    carried += term.error;
  }

  void multiply(Bounded term) {
    const double size = std::abs(term.value);
    has_nan = has_nan || std::isnan(size);
    total *= term.value;
    spread *= std::isfinite(size) ? std::max(size, 1.0) : 1;
    shrink *= size > 0 ? std::min(size, 1.0) : 1;
    carried += term.error == 0 ? 0 : term.error / size;
  }

  [[nodiscard]] Bounded sum(const Rounding& rounding, double terms, double drift) const {
    if (std::isnan(total) || special != 0) {
      // A factor that has been taken out of the sum can turn opposite infinities into one.
      return {total + special,
              std::isfinite(carried) && (std::isnan(total) || !std::isnan(special)) ? 0 : unknown_error};
    }
    return rounding.sum(total, std::sqrt(spread), carried, terms, drift);
  }

  [[nodiscard]] Bounded product(const Rounding& rounding, double terms) const {
    if (has_nan) {
      return {total, std::isfinite(carried) ? 0 : unknown_error};
    }
    if (spread > rounding.largest / 2 || !(carried < 1.0 / 16) ||
        (!std::isfinite(total) && shrink < rounding.smallest)) {
      return {total, unknown_error};
    }
    return std::isfinite(total)
               ? rounding.round(total, std::abs(total) * carried + rounding.smallest * spread, terms)
               : Bounded{total};
  }
};

// Computes whole elements of the output. Each thread has its own.
class Evaluator {
public:
  explicit Evaluator(const Evaluation& work)
      : stage_(work.stage), regions_(work.regions), result_(work.regions[stage_.write.tensor]),
        drift_(work.drift), axis_(choose_run_axis(stage_).axis), along_output_(!stage_.axes[axis_].reduced),
        type_(arithmetic_type(stage_.value.type)),
        accumulates_(is_real(type_) &&
                     (stage_.reduction == Reduction::sum || stage_.reduction == Reduction::product)),
        combining_(applied(combining_op(stage_.reduction), {read_of(0, type_), read_of(1, type_)})),
        write_(result_.offset_of(stage_.write, stage_.axes.size())), point_(stage_.axes.size()) {
    for (const Axis& axis : stage_.axes) {
      terms_ *= axis.reduced ? static_cast<double>(axis.extent) : 1;
    }
    for (const Access& read : stage_.reads) {
      offsets_.push_back(regions_[read.tensor].offset_of(read, stage_.axes.size()));
      may_skip_terms_ |=
          stage_.reduction == Reduction::sum && is_padded(read, *regions_[read.tensor].tensor, stage_.axes);
    }
  }

  // A job is one element of the output, or one run of them.
  [[nodiscard]] std::int64_t jobs() const {
    std::int64_t count = 1;
    for (std::size_t axis = 0; axis < point_.size(); ++axis) {
      count *= stage_.axes[axis].reduced ? 1 : steps(axis);
    }
    return count;
  }

  void run_job(std::int64_t job) {
    // The run axis turns slowest, so that successive jobs read the same columns.
    for (std::size_t axis = point_.size(); axis-- > 0;) {
      if (!stage_.axes[axis].reduced && axis != axis_) {
        point_[axis] = job % steps(axis);
        job /= steps(axis);
      }
    }
    point_[axis_] = along_output_ ? job * run_length : 0;
    const std::int64_t count = along_output_ ? length() : 1;
    const Bounded* elements = stage_.reduction == Reduction::none ? evaluate_run(stage_.value, 0)
                              : accumulates_                      ? accumulate(count)
                                                                  : combine();
    const std::int64_t first = write_.at(point_);
    for (std::int64_t i = 0; i < count; ++i) {
      result_.values[first + i * write_.factors[axis_]] = stored(elements[i], type_, result_.tensor->type);
    }
  }

private:
  [[nodiscard]] std::int64_t steps(std::size_t axis) const {
    return ceil_div(stage_.axes[axis].extent, axis == axis_ ? run_length : 1);
  }
  [[nodiscard]] std::int64_t length() const {
    return std::min(run_length, stage_.axes[axis_].extent - point_[axis_]);
  }

  bool next_reduced_point() {
    for (std::size_t axis = point_.size(); axis-- > 0;) {
      if (stage_.axes[axis].reduced) {
        point_[axis] += axis == axis_ ? run_length : 1;
        if (point_[axis] < stage_.axes[axis].extent) {
          return true;
        }
        point_[axis] = 0;
      }
    }
    return false;
  }

  // At this place in the run.
  [[nodiscard]] bool meets_padding(std::int64_t place) const {
    std::vector<std::int64_t> point = point_;
    point[axis_] += place;
    return std::ranges::any_of(stage_.reads, [&](const Access& read) {
      const std::vector<std::int64_t>& shape = regions_[read.tensor].tensor->shape;
      return !std::ranges::equal(read.indices, shape, [&](const Index& index, std::int64_t size) {
        return index.at(point) >= 0 && index.at(point) < size;
      });
    });
  }

  const Bounded* accumulate(std::int64_t count) {
    const bool is_sum = stage_.reduction == Reduction::sum;
    std::fill_n(accumulators_.begin(), count, is_sum ? Accumulator() : Accumulator{.total = 1, .spread = 1});
    do {
      const Bounded* terms = evaluate_run(stage_.value, 0);
      for (std::int64_t i = 0, width = length(); i < width; ++i) {
        Accumulator& own = accumulators_[along_output_ ? i : 0];
        is_sum ? own.add(terms[i]) : own.multiply(terms[i]);
        // A kernel may leave out a term that padding makes zero.
        if (std::isnan(terms[i].value) && may_skip_terms_ && meets_padding(i)) {
          own.carried = unknown_error;
        }
      }
    } while (next_reduced_point());
    const Rounding rounding(type_);
    for (std::int64_t i = 0; i < count; ++i) {
      totals_[i] = is_sum ? accumulators_[i].sum(rounding, terms_, drift_)
                          : accumulators_[i].product(rounding, terms_);
    }
    return totals_.data();
  }

  // For a reduction that is exact in any order.
  const Bounded* combine() {
    const std::int64_t width = length();
    std::fill_n(totals_.begin(), width, exactly(identity(stage_.reduction, type_), type_));
    do {
      apply(combining_, std::span(totals_).first(length()), evaluate_run(stage_.value, 0), nullptr);
    } while (next_reduced_point());
    for (std::int64_t i = 1; !along_output_ && i < width; ++i) {
      apply(combining_, std::span(totals_).first(1), &totals_[i], nullptr);
    }
    return totals_.data();
  }

  [[nodiscard]] Bounded read_one(const Access& read) const {
    const Region& region = regions_[read.tensor];
    const Tensor& tensor = *region.tensor;
    std::array<std::int64_t, 2> last{}; // Its last two indices.
    std::int64_t offset = 0;
    for (std::size_t dim = 0; dim < tensor.shape.size(); ++dim) {
      std::int64_t index = read.indices[dim].at(point_);
      for (const Lookup& lookup : read.indices[dim].lookups) {
        const Bounded found = read_one(access_of(lookup));
        if (found.error != 0) {
          return {0, unknown_error};
        }
        index = found.whole < 0 ? found.whole + lookup.size : found.whole;
      }
      if (index < 0 || index >= tensor.shape[dim]) {
        return exactly(tensor.padding, tensor.type);
      }
      offset = offset * region.box.extent(dim) + index - region.box.ranges[dim].low;
      last = {last[1], index};
    }
    return tensor.pattern && !tensor.pattern->has(last[0], last[1]) ? Bounded() : region.at(offset);
  }

  void read_run(int position, std::span<Bounded> run) {
    const Access& read = stage_.reads[position];
    const Region& region = regions_[read.tensor];
    if (!read.is_affine() || region.tensor->pattern) {
      for (Bounded& element : run) {
        element = read_one(read);
        ++point_[axis_];
      }
      point_[axis_] -= std::ssize(run);
      return;
    }
    // The points from `first` up to `last` are inside the tensor.
    std::int64_t first = 0;
    std::int64_t last = std::ssize(run);
    for (std::size_t dim = 0; dim < read.indices.size(); ++dim) {
      const std::int64_t start = read.indices[dim].at(point_);
      const auto is_outside = [&, step = read.indices[dim].affine.factors[axis_]](std::int64_t i) {
        return start + i * step < 0 || start + i * step >= region.tensor->shape[dim];
      };
      while (first < last && is_outside(first)) {
        ++first;
      }
      while (first < last && is_outside(last - 1)) {
        --last;
      }
    }
    if (last - first < std::ssize(run)) {
      std::ranges::fill(run, exactly(region.tensor->padding, region.tensor->type));
    }
    const std::int64_t stride = offsets_[position].factors[axis_];
    region.read(offsets_[position].at(point_) + first * stride, stride, run.subspan(first, last - first));
  }

  // Its values stay in stack_[depth].
  Bounded* evaluate_run(const Expr& expr, std::size_t depth) {
    while (stack_.size() <= depth) {
      stack_.push_back(std::make_unique<Run>());
    }
    std::array<const Bounded*, 3> operands{};
    for (std::size_t i = 0; i < expr.operands.size(); ++i) {
      operands.at(i) = evaluate_run(expr.operands[i], depth + i);
    }
    const std::span<Bounded> run(stack_[depth]->data(), length());
    if (expr.op == Op::number) {
      std::ranges::fill(run, exactly(expr.number, expr.type));
    } else if (expr.op == Op::read) {
      read_run(expr.read, run);
    } else {
      apply(expr, run, operands[1], operands[2]);
    }
    return run.data();
  }

  const Stage& stage_;
  const std::vector<Region>& regions_;
  Region& result_;
  double drift_;
  std::size_t axis_;
  bool along_output_;
  Type type_;
  bool accumulates_;
  Expr combining_;
  Affine write_;
  std::vector<Affine> offsets_; // Of each read.
  std::vector<std::int64_t> point_;
  double terms_ = 1;
  bool may_skip_terms_ = false;
  std::vector<std::unique_ptr<Run>> stack_;
  Run totals_;
  std::array<Accumulator, run_length> accumulators_;
};

} // namespace

double formula_cost_ns(const Stage& stage) {
  return stage.points() * (choose_run_axis(stage).cost_ns + operations_ns(stage.value) + 4);
}

void evaluate_formula(const Evaluation& work) {
  const std::int64_t shares = work.threads > 1 && work.stage.points() > 1e5 ? 8 * work.threads : 1;
  parallel_for(shares, work.threads, [&](std::int64_t share) {
    Evaluator evaluator(work);
    const std::int64_t jobs = evaluator.jobs();
    for (std::int64_t job = jobs * share / shares; job < jobs * (share + 1) / shares; ++job) {
      evaluator.run_job(job);
    }
  });
}

} // namespace ridgeline::tensor
