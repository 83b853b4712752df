#include "core/network/graph/batch_proof.h"

#include "core/base/error.h"
#include "core/base/hash.h"

#include <algorithm>
#include <fmt/ranges.h>
#include <set>

namespace ridgeline::graph {
namespace {

// The element at row-major position p belongs to sample (p / stride) % batch. With a stride of `shared`,
// every sample uses the whole value.
using Stride = std::int64_t;
constexpr Stride shared = 0;

// The same along one axis: index i belongs to sample (i / run) % batch.
struct Place {
  int axis = 0;
  std::int64_t run = 1;
};

struct Mixes {};

void require(bool holds) {
  if (!holds) {
    throw Mixes();
  }
}

Stride stride_of(const Shape& shape, Place place) {
  return elements({shape.begin() + place.axis + 1, shape.end()}) * place.run;
}

// What a node needs of its inputs, given that the samples lie at `stride` in its output.
class Rule {
public:
  Rule(const Graph& graph, const Node& node, std::int64_t batch, Stride stride)
      : graph_(graph), node_(node), batch_(batch), stride_(stride), strides_(node.inputs.size(), shared) {
    std::visit([this](const auto& operation) { apply(operation); }, node.operation);
  }

  [[nodiscard]] const std::vector<Stride>& strides() const { return strides_; }
  // Its settings, which do not depend on the batch size.
  [[nodiscard]] const std::string& settings() const { return settings_; }
  // Where a sample lies in its output, and that sample's shape. A reshape has only the stride to keep.
  [[nodiscard]] std::string layout() const {
    Shape shape = output();
    if (stride_ != shared && (std::holds_alternative<Reshape>(node_.operation) ||
                              std::holds_alternative<Convert>(node_.operation))) {
      shape = {elements(shape) / batch_};
    } else if (const std::optional<Place> at = place()) {
      shape[at->axis] /= batch_;
    }
    return fmt::format("{} {}", stride_, shape);
  }
  // For a gather from the sample's own rows: the first sample's indices, as if it were alone.
  [[nodiscard]] bool has_own_indices() const { return has_own_indices_; }

private:
  [[nodiscard]] const Shape& input(std::size_t i) const { return graph_.values[node_.inputs[i]].shape; }
  [[nodiscard]] const Shape& output() const { return graph_.values[node_.output].shape; }

  [[nodiscard]] std::optional<Place> place() const {
    for (int axis = 0; stride_ != shared && axis < std::ssize(output()); ++axis) {
      const Stride unit = stride_of(output(), {axis});
      if (stride_ % unit == 0 && output()[axis] % (stride_ / unit * batch_) == 0) {
        return Place{axis, stride_ / unit};
      }
    }
    require(stride_ == shared);
    return std::nullopt;
  }

  // The first input has the output's axes, and the operation works along these.
  void keep_clear_of(const std::vector<int>& axes) {
    if (const std::optional<Place> at = place()) {
      require(std::ranges::count(axes, at->axis) == 0);
      strides_[0] = stride_of(input(0), *at);
    }
  }

  void apply(const Window& window) {
    keep_clear_of({1, 2, 3});
    settings_ = fmt::format("{} {} {} {}", window.size, window.stride, window.dilation, window.pad);
  }
  void apply(const Conv& conv) { apply(conv.window); }
  void apply(const Pool& pool) { apply(pool.window); }
  void apply(const Lrn& /*lrn*/) { keep_clear_of({1}); }
  void apply(const Reduce& reduce) { keep_clear_of(reduce.axes); }
  void apply(const Softmax& softmax) { keep_clear_of({softmax.axis}); }
  void apply(const LayerNorm& /*norm*/) { keep_clear_of({static_cast<int>(output().size()) - 1}); }
  void apply(const Reshape& /*reshape*/) { strides_[0] = stride_; }
  void apply(const Convert& /*convert*/) { strides_[0] = stride_; }
  static void apply(const Unsupported& /*unsupported*/) { require(false); }

  void apply(const MatMul& /*matmul*/) {
    const int rank = static_cast<int>(output().size());
    keep_clear_of({rank - 1});
    if (const std::optional<Place> at = place(); at && at->axis < rank - 2 && input(1).size() > 2) {
      strides_[1] = stride_of(input(1), *at);
    }
  }

  void apply(const Map& map) {
    settings_ = map.formula;
    const std::optional<Place> at = place();
    for (std::size_t i = 0; at && i < strides_.size(); ++i) {
      const int axis = at->axis + static_cast<int>(input(i).size()) - static_cast<int>(output().size());
      strides_[i] = axis < 0 || input(i)[axis] == 1 ? shared : stride_of(input(i), {axis, at->run});
    }
  }

  void apply(const Transpose& transpose) {
    settings_ = fmt::format("{}", transpose.order);
    if (const std::optional<Place> at = place()) {
      strides_[0] = stride_of(input(0), {transpose.order[at->axis], at->run});
    }
  }

  void apply(const Concat& /*concat*/) {
    const std::optional<Place> at = place();
    for (std::size_t i = 0; at && i < strides_.size(); ++i) {
      require(input(i)[at->axis] % (at->run * batch_) == 0);
      strides_[i] = stride_of(input(i), *at);
    }
  }

  void apply(const Slice& slice) {
    std::vector<std::int64_t> starts = slice.starts;
    if (const std::optional<Place> at = place(); at && slice.steps[at->axis] != 0) {
      // Whole rounds of the batch, as where it is not the axis's outermost part.
      const std::int64_t round = at->run * batch_;
      require(slice.steps[at->axis] == 1 && starts[at->axis] % round == 0 && input(0)[at->axis] % round == 0);
      starts[at->axis] /= batch_;
      strides_[0] = stride_of(input(0), *at);
    }
    settings_ = fmt::format("{} {}", starts, slice.steps);
  }

  void apply(const Gather& gather) {
    const std::optional<Place> at = place();
    const int rank = static_cast<int>(input(1).size());
    if (!at) {
      return;
    }
    if (at->axis < gather.axis || at->axis >= gather.axis + rank) {
      strides_[0] = stride_of(input(0), {at->axis < gather.axis ? at->axis : at->axis - rank + 1, at->run});
      return;
    }
    strides_[1] = stride_of(input(1), {at->axis - gather.axis, at->run});
    const Value& indices = graph_.values[node_.inputs[1]];
    const auto index = [&](std::int64_t i) {
      const auto given =
          static_cast<std::int64_t>(load(indices.type, indices.data->data() + i * size_of(indices.type)));
      return given < 0 ? given + input(0)[gather.axis] : given;
    };
    // Constant indices may pick each sample's own rows, as an exporter's mask[arange(batch), ...] does.
    const std::int64_t run = indices.data ? index(strides_[1]) - index(0) : 0;
    if (run == 0) {
      return;
    }
    require(run > 0 && input(0)[gather.axis] % (run * batch_) == 0);
    for (std::int64_t i = 0; i < elements(indices.shape); ++i) {
      const std::int64_t sample = i / strides_[1] % batch_;
      require(index(i) / run % batch_ == sample &&
              index(i) == index(i - sample * strides_[1]) + sample * run);
      settings_ += sample == 0 ? fmt::format("{} ", index(i) / (run * batch_) * run + index(i) % run) : "";
    }
    strides_[0] = stride_of(input(0), {gather.axis, run});
    has_own_indices_ = true;
  }

  const Graph& graph_;
  const Node& node_;
  std::int64_t batch_;
  Stride stride_;
  std::vector<Stride> strides_;
  std::string settings_;
  bool has_own_indices_ = false;
};

// Of one sample's part of a constant, which must be the same for all.
std::uint64_t constant_hash(const Value& value, std::int64_t batch, Stride stride, std::uint64_t seed) {
  const std::string_view data = *value.data;
  if (stride == shared) {
    return xxhash(data, seed);
  }
  const auto run = static_cast<std::size_t>(stride * size_of(value.type));
  std::string own;
  for (std::size_t at = 0; at < data.size(); at += run) {
    const std::size_t sample = at / run % batch;
    require(data.substr(at, run) == data.substr(at - sample * run, run));
    own += sample == 0 ? data.substr(at, run) : "";
  }
  return xxhash(own, seed);
}

} // namespace

std::vector<SampleStep> prove_samples_apart(const Graph& graph, std::int64_t batch,
                                            const std::vector<bool>& batched) {
  std::vector<std::set<Stride>> wanted(graph.values.size());
  std::map<int, Stride> given; // For each input.
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    given[graph.inputs[i]] = batched[i] ? elements(graph.values[graph.inputs[i]].shape) / batch : shared;
  }
  for (const int output : graph.outputs) {
    const Shape& shape = graph.values[output].shape;
    if (shape.empty() || shape.front() % batch != 0) {
      throw InputError(
          fmt::format("the output '{}' does not start with the batch", graph.values[output].name));
    }
    wanted[output].insert(elements(shape) / batch);
  }
  std::vector<SampleStep> steps;
  // To name the node that a sample's data comes to wrongly, which is where it was last asked for in its own
  // place.
  std::map<std::pair<int, Stride>, std::string> blame;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    const std::string name = fmt::format("node '{}' ({})", node->name, node->op);
    for (const Stride stride : wanted[node->output]) {
      std::string culprit = name;
      try {
        const Rule rule(graph, *node, batch, stride);
        std::uint64_t hash = xxhash(rule.layout() + rule.settings());
        for (std::size_t i = 0; i < (rule.has_own_indices() ? 1 : node->inputs.size()); ++i) {
          const int input = node->inputs[i];
          const Stride own = rule.strides()[i];
          culprit = stride == shared ? blame[{node->output, stride}] : name;
          require(!given.contains(input) || given[input] == own);
          if (graph.values[input].data) {
            hash = constant_hash(graph.values[input], batch, own, hash);
          }
          wanted[input].insert(own);
          blame.try_emplace({input, own}, culprit);
        }
        steps.push_back({name, hash});
      } catch (const Mixes&) {
        throw InputError(culprit + " works across the batch, or treats its samples differently");
      }
    }
  }
  return steps;
}

} // namespace ridgeline::graph
