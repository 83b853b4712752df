// Each chunk c of a row gets its own tuple, from stages that form a fusion group, and the tuples are merged:
//
//   Top_chunk[c] max= X[L*c+u]                      Top max= Top_chunk[c]
//   Sum_chunk[c] += exp(X[L*c+u] - Top_chunk[c])    Sum += Sum_chunk[c] * exp(Top_chunk[c] - Top)
//
// For a variance, a chunk adds L * (its mean - the row's)² to its own squares. For an argmax, only the chunks
// that hold the row's maximum count. So a row is read from memory once, and threads can share it.
#include "core/base/integer.h"
#include "core/compiler/rewrite/rewrite.h"
#include "core/compiler/rewrite/tuple_reduction.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <map>

namespace ridgeline::schedule {
namespace {

using tensor::Access;
using tensor::Expr;
using tensor::Op;
using tensor::Stage;
using Kind = Follower::Kind;

// Where a product is in the tuple, a block has many rows. Shorter rows than the least stay in a cache anyway.
constexpr std::int64_t chunk_length = 16384;
constexpr std::int64_t product_chunk_length = 1024;
constexpr std::int64_t min_chunks = 8;
// The most memory that all chunks' tuples take, against the arguments'.
constexpr double max_tuple_ratio = 0.25;

// Adds the stage, which writes a new temporary in place of its tensor. Gives the access that it writes.
Access add_to_temporary(Stage stage, const std::string& suffix, tensor::Program& program) {
  std::vector<std::int64_t> shape;
  for (const tensor::Index& index : stage.write.indices) {
    shape.push_back(range_of(index, stage.axes).high + 1);
  }
  stage.write.tensor = add_temporary(program.tensors, stage.write.tensor, std::move(shape), suffix);
  assign_types(stage, program.tensors);
  program.tensors.back().type = arithmetic_type(stage.value.type);
  return program.stages.emplace_back(std::move(stage)).write;
}

// Chunks of equal length. What is left at the row's end makes a second run, of one chunk.
struct Run {
  std::int64_t start = 0;
  std::int64_t chunks = 1;
  std::int64_t length = 1;
  bool is_outermost = false; // The chunks' axis. A product's rows then share a chunk of its other operand.
  int segment = 0;
};

class RunWriter {
public:
  RunWriter(const tensor::Program& plain, const TupleReduction& tuple, const Run& run,
            tensor::Program& result)
      : plain_(plain), leader_(plain.stages[tuple.leader]), along_(tuple.along), run_(run), result_(result) {
    Cut cut = cut_of(leader_, along_);
    cut.stage.value = inside(cut, leader_.value);
    lead_ = finish(std::move(cut), leader_.write);
    for (const Follower& follower : tuple.followers) {
      if (follower.kind == Kind::exponential && !follower.others.empty()) {
        headroom_ = static_cast<double>(std::bit_ceil(static_cast<std::uint64_t>(run.length)) * 2);
      }
    }
    for (const Follower& follower : tuple.followers) {
      partials_.push_back({add_partial(follower, false)});
      if (follower.kind == Kind::squares) {
        partials_.back().push_back(add_partial(follower, true));
      }
    }
  }

  // The two give a reduction over this run's chunks, which writes what the plain stage does.
  [[nodiscard]] Stage merge_leader() const {
    Stage stage = over_chunks(leader_, along_);
    stage.value = read_chunk(stage, along_, lead_, leader_.write);
    return stage;
  }

  [[nodiscard]] Stage merge(const Follower& follower, std::size_t number) {
    Stage stage = over_chunks(follower.stage, follower.along);
    const auto chunk = [&](int tensor, const Access& row) {
      return read_chunk(stage, follower.along, tensor, row);
    };
    const auto kept = [&](const Expr& expr) {
      return grafted(expr, follower.stage, plain_axes(stage.axes.size()), stage);
    };
    Expr value = chunk(partials_[number].front(), follower.stage.write);
    if (follower.kind == Kind::position) {
      const Expr is_best = node(Op::equal, {chunk(lead_, follower.lead), add_read(stage, follower.lead)});
      value = node(Op::select, {is_best, value, follower.others[1]});
    } else if (follower.kind == Kind::squares) {
      // Σ (x - centre + gap)². The differences would add up to 0, had the chunk's mean no rounding.
      const Expr gap =
          node(Op::subtract, {chunk(centre(follower.kind), follower.lead), kept(follower.centre)});
      const Expr rest = node(Op::multiply, {chunk(partials_[number].back(), follower.stage.write), real(2)});
      const Expr slope = node(Op::add, {node(Op::multiply, {gap, real(run_.length)}), rest});
      value = node(Op::add, {value, node(Op::multiply, {gap, slope})});
    } else {
      value = node(Op::multiply, {value, chunk(weights(), follower.lead)});
      for (const RowFactor& factor : follower.row_factors) {
        value = node(factor.op, {value, kept(factor.value)});
      }
      value = scaled(std::move(value), headroom_);
    }
    stage.value = std::move(value);
    return stage;
  }

  // The temporaries whose stages it has repeated for each chunk.
  [[nodiscard]] const std::map<std::pair<int, std::size_t>, int>& copies() const { return copies_; }

private:
  // A stage for one chunk.
  struct Cut {
    const Stage* plain = nullptr;
    std::size_t along = 0; // An axis of the plain stage.
    Stage stage;
    std::vector<tensor::Affine> axes; // Those of the plain stage, as indices of this one.
    std::size_t chunk = 0;
    std::size_t within = 0;
  };

  [[nodiscard]] Expr real(long double value) const {
    return tensor::number(value, arithmetic_type(leader_.value.type));
  }

  [[nodiscard]] Expr scaled(const Expr& expr, double factor) const {
    return factor == 1 ? expr : node(Op::multiply, {expr, real(factor)});
  }

  [[nodiscard]] Cut cut_of(const Stage& plain, std::size_t along) const {
    Cut cut{.plain = &plain,
            .along = along,
            .stage = {.axes = plain.axes, .reduction = plain.reduction, .segment = run_.segment},
            .axes = plain_axes(plain.axes.size() + 1),
            .chunk = run_.is_outermost ? 0 : along,
            .within = along + 1};
    const auto chunk = static_cast<std::ptrdiff_t>(cut.chunk);
    cut.stage.axes[along].extent = run_.length;
    cut.stage.axes.insert(cut.stage.axes.begin() + chunk, {plain.axes[along].name + "_chunk", run_.chunks});
    cut.axes.erase(cut.axes.begin() + chunk);
    cut.axes[along].factors[cut.chunk] = run_.length;
    cut.axes[along].offset = run_.start;
    return cut;
  }

  // A tensor of chunks has one more dimension than the one that it stands for, which is its first.
  [[nodiscard]] static Access in_chunk(const Cut& cut, int tensor, const Access& plain) {
    std::vector<tensor::Affine> axes = cut.axes;
    const std::size_t count = cut.stage.axes.size();
    axes[cut.along] = tensor::plain_index(cut.within, count).affine;
    Access access = substituted(plain, axes, count);
    access.tensor = tensor;
    access.indices.insert(access.indices.begin(), tensor::plain_index(cut.chunk, count));
    return access;
  }

  [[nodiscard]] static Expr read_chunk(Stage& stage, std::size_t chunk, int tensor, Access row) {
    row.tensor = tensor;
    row.indices.insert(row.indices.begin(), tensor::plain_index(chunk, stage.axes.size()));
    return add_read(stage, row);
  }

  [[nodiscard]] Stage over_chunks(const Stage& plain, std::size_t along) const {
    Stage stage{.axes = plain.axes, .write = plain.write, .reduction = plain.reduction};
    stage.axes[along] = {plain.axes[along].name + "_chunk", run_.chunks, true};
    return stage;
  }

  // An expression of the plain stage. The temporaries that it reads along the row are made chunk by chunk
  // too.
  Expr inside(Cut& cut, Expr expr) {
    if (expr.op != Op::read) {
      for (Expr& operand : expr.operands) {
        operand = inside(cut, std::move(operand));
      }
      return expr;
    }
    const Access& read = cut.plain->reads[expr.read];
    const auto dim = static_cast<std::size_t>(
        std::ranges::find(read.indices, tensor::plain_index(cut.along, cut.plain->axes.size())) -
        read.indices.begin());
    const Stage* producer = plain_producer(plain_, read, *cut.plain);
    if (producer == nullptr || dim == read.indices.size() ||
        plain_.tensors[read.tensor].shape[dim] != cut.plain->axes[cut.along].extent ||
        std::ranges::count_if(read.indices, [&](const tensor::Index& each) { return each.uses(cut.along); }) >
            1) {
      return grafted(expr, *cut.plain, cut.axes, cut.stage);
    }
    if (!copies_.contains({read.tensor, dim})) {
      Cut earlier = cut_of(*producer, axes_of(producer->write.indices[dim]).front());
      earlier.stage.value = inside(earlier, producer->value);
      copies_[{read.tensor, dim}] = finish(std::move(earlier), producer->write);
    }
    return add_read(cut.stage, in_chunk(cut, copies_.at({read.tensor, dim}), read));
  }

  int finish(Cut cut, const Access& plain, const std::string& suffix = "_chunk") {
    cut.stage.write = in_chunk(cut, plain.tensor, plain);
    return add_to_temporary(std::move(cut.stage), suffix, result_).tensor;
  }

  // The leader's axes, with nothing reduced. Unless `is_along_row`, it has one element for each chunk.
  [[nodiscard]] Cut elementwise(bool is_along_row) const {
    Cut cut = cut_of(leader_, along_);
    cut.stage.reduction = tensor::Reduction::none;
    std::ranges::for_each(cut.stage.axes, [](tensor::Axis& axis) { axis.reduced = false; });
    cut.stage.axes[cut.within].extent = is_along_row ? run_.length : 1;
    return cut;
  }

  // What a chunk's terms are measured from: its mean, or its maximum. A chunk of nothing but -∞ must give
  // zeros.
  int centre(Kind kind) {
    if (centre_ < 0) {
      Cut cut = elementwise(false);
      const Expr lead = add_read(cut.stage, in_chunk(cut, lead_, leader_.write));
      const long double lowest = leader_.value.type == Type::f64 ? std::numeric_limits<double>::lowest()
                                                                 : std::numeric_limits<float>::lowest();
      cut.stage.value = kind == Kind::squares ? node(Op::divide, {lead, real(run_.length)})
                                              : node(Op::max, {lead, real(lowest)});
      centre_ = finish(std::move(cut), leader_.write, "_centre");
    }
    return centre_;
  }

  [[nodiscard]] static Access along_row(Access row, const Stage& stage, std::size_t along) {
    row.indices.push_back(tensor::plain_index(along, stage.axes.size()));
    return row;
  }

  int powers() {
    if (powers_ < 0) {
      Cut cut = elementwise(true);
      const Expr top = add_read(cut.stage, in_chunk(cut, centre(Kind::exponential), leader_.write));
      cut.stage.value =
          scaled(node(Op::exp, {node(Op::subtract, {inside(cut, leader_.value), top})}), 1 / headroom_);
      powers_ = finish(std::move(cut), along_row(leader_.write, leader_, along_), "_power");
    }
    return powers_;
  }

  int weights() {
    if (weights_ < 0) {
      Cut cut = elementwise(false);
      const Expr top = add_read(cut.stage, substituted(leader_.write, cut.axes, cut.stage.axes.size()));
      const Expr own = add_read(cut.stage, in_chunk(cut, lead_, leader_.write));
      cut.stage.value = node(Op::exp, {node(Op::subtract, {own, top})});
      cut.stage.segment = 0;
      weights_ = finish(std::move(cut), leader_.write, "_weight");
    }
    return weights_;
  }

  // `is_rest` sums a variance's differences in place of their squares.
  int add_partial(const Follower& follower, bool is_rest) {
    Cut cut = cut_of(follower.stage, follower.along);
    const auto chunk = [&](int tensor, const Access& row) {
      return add_read(cut.stage, in_chunk(cut, tensor, row));
    };
    Expr value;
    if (follower.kind == Kind::position) {
      const Expr is_best = node(Op::equal, {inside(cut, follower.term), chunk(lead_, follower.lead)});
      value = node(Op::select, {is_best, inside(cut, follower.others[0]), follower.others[1]});
    } else if (follower.kind == Kind::squares) {
      value = node(Op::subtract, {inside(cut, follower.term), chunk(centre(follower.kind), follower.lead)});
      value = is_rest ? value : node(Op::multiply, {value, value});
    } else {
      value = chunk(powers(), along_row(follower.lead, follower.stage, follower.along));
      value =
          follower.others.empty() ? value : node(Op::multiply, {value, inside(cut, follower.others.front())});
    }
    cut.stage.value = std::move(value);
    return finish(std::move(cut), follower.stage.write, is_rest ? "_rest" : "_chunk");
  }

  const tensor::Program& plain_;
  const Stage& leader_;
  std::size_t along_;
  Run run_;
  tensor::Program& result_;
  std::map<std::pair<int, std::size_t>, int> copies_; // By tensor and the dimension that is cut.
  // A chunk's powers are divided by it, so that a sum of huge factors cannot overflow in a chunk whose weight
  // will be 0.
  double headroom_ = 1;
  // Tensors of chunks. The last three are made when first needed.
  int lead_ = -1;
  std::vector<std::vector<int>> partials_; // For each follower.
  int centre_ = -1;
  int powers_ = -1;
  int weights_ = -1;
};

std::vector<Run> runs_of(const tensor::Program& program, const TupleReduction& tuple) {
  const Stage& leader = program.stages[tuple.leader];
  const std::int64_t extent = leader.axes[tuple.along].extent;
  double tuple_bytes = 0;
  bool has_product = false;
  for (const Follower& follower : tuple.followers) {
    const tensor::Tensor& written = program.tensors[follower.stage.write.tensor];
    tuple_bytes += static_cast<double>(written.bytes());
    has_product = has_product || written.elements() > program.tensors[leader.write.tensor].elements();
  }
  const std::int64_t unit = has_product ? product_chunk_length : chunk_length;
  const auto most =
      static_cast<std::int64_t>(std::min(max_tuple_ratio * program.min_bytes() / tuple_bytes, 1e15));
  if (extent < min_chunks * unit || most < 2) {
    return {};
  }
  const std::int64_t length = round_up(ceil_div(extent, most), unit);
  const int segment = std::ranges::max(program.stages, {}, &Stage::segment).segment + 1;
  std::vector<Run> runs{{0, extent / length, length, has_product, segment}};
  if (const std::int64_t rest = extent % length; rest > 0) {
    runs.push_back({extent - rest, 1, rest, has_product, segment + 1});
  }
  return runs;
}

// Adds the stages that reduce what each run has merged.
void add_merges(std::vector<Stage> merges, tensor::Program& result) {
  Stage whole = merges.front();
  if (merges.size() > 1) {
    whole = {.axes = whole.axes, .write = whole.write};
    for (tensor::Axis& axis : whole.axes) {
      axis = axis.reduced ? tensor::Axis{axis.name} : axis;
    }
    whole.value.op = combining_op(merges.front().reduction);
    for (Stage& merge : merges) {
      whole.value.operands.push_back(add_read(whole, add_to_temporary(std::move(merge), "_run", result)));
    }
  }
  assign_types(result.stages.emplace_back(std::move(whole)), result.tensors);
}

std::optional<tensor::Program> chunked(const tensor::Program& plain, const TupleReduction& tuple) {
  const auto is_dependent = [&](const Stage& stage) -> bool {
    return tuple.is_dependent[stage.write.tensor];
  };
  tensor::Program result = plain;
  std::erase_if(result.stages, is_dependent);
  std::vector<RunWriter> writers;
  for (const Run& run : runs_of(plain, tuple)) {
    writers.emplace_back(plain, tuple, run, result);
  }
  if (writers.empty()) {
    return std::nullopt;
  }
  for (std::size_t position = tuple.leader; position < plain.stages.size(); ++position) {
    const auto follower = std::ranges::find(tuple.followers, position, &Follower::position);
    if (position == tuple.leader || follower != tuple.followers.end()) {
      std::vector<Stage> merges;
      for (RunWriter& writer : writers) {
        merges.push_back(position == tuple.leader
                             ? writer.merge_leader()
                             : writer.merge(*follower, follower - tuple.followers.begin()));
      }
      add_merges(std::move(merges), result);
    } else if (is_dependent(plain.stages[position])) {
      result.stages.push_back(plain.stages[position]);
    }
  }
  drop_dead_stages(result);
  // Computing a whole product twice would cost more than the passes that are saved.
  const bool repeats_reduction = std::ranges::any_of(result.stages, [&](const Stage& stage) {
    return stage.reduction != tensor::Reduction::none &&
           std::ranges::any_of(writers.front().copies(),
                               [&](const auto& copy) { return copy.first.first == stage.write.tensor; });
  });
  return repeats_reduction ? std::nullopt : std::optional(std::move(result));
}

} // namespace

std::optional<tensor::Program> online(const tensor::Program& program) {
  for (std::size_t leader = 0; program.sizes.empty() && leader < program.stages.size(); ++leader) {
    const auto tuple =
        program.stages[leader].segment == 0 ? find_tuple_reduction(program, leader) : std::nullopt;
    if (const std::optional<tensor::Program> result = tuple ? chunked(program, *tuple) : std::nullopt) {
      return online(*result).value_or(*result);
    }
  }
  return std::nullopt;
}

} // namespace ridgeline::schedule
