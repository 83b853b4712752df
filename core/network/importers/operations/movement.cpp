#include "core/network/importers/operations/movement.h"

#include "core/network/importers/operations/arithmetic.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <span>

namespace ridgeline::importers::models {
namespace {

// One axis of a copy: its `count` items come from the source's start, start + step, and so on.
struct Walk {
  std::int64_t count = 1;
  std::int64_t start = 0;
  std::int64_t step = 1;
  std::int64_t source_count = 1;
  std::int64_t source_stride_bytes = 0;
};

// Fills `bytes` at `to`, and leaves alone what lies outside the source.
void copy(std::span<const Walk> walks, const char* from, char* to, std::int64_t bytes) {
  if (walks.empty()) {
    std::memcpy(to, from, bytes);
    return;
  }
  const Walk& walk = walks.front();
  const std::int64_t item_bytes = bytes / walk.count;
  for (std::int64_t i = 0; i < (walk.step == 0 ? 1 : walk.count); ++i) {
    const std::int64_t source = walk.start + walk.step * i;
    if (source >= 0 && source < walk.source_count) {
      copy(walks.subspan(1), from + source * walk.source_stride_bytes, to + i * item_bytes, item_bytes);
    }
  }
  for (std::int64_t done = item_bytes; walk.step == 0 && done < bytes; done *= 2) {
    std::memcpy(to + done, to, std::min(done, bytes - done));
  }
}

// The walks that copy a value as it is.
std::vector<Walk> walks_of(const graph::Value& value) {
  std::vector<Walk> walks(value.shape.size());
  std::int64_t stride = size_of(value.type);
  for (std::size_t axis = walks.size(); axis-- > 0;) {
    walks[axis] = {value.shape[axis], 0, 1, value.shape[axis], stride};
    stride *= value.shape[axis];
  }
  return walks;
}

int copied(Builder& builder, int x, const Shape& shape, const std::vector<Walk>& walks) {
  const graph::Value& source = builder[x];
  std::string data = builder.allocate(shape, source.type);
  if (source.quantisation && size_of(source.type) == 1) {
    std::ranges::fill(data, static_cast<char>(source.quantisation->zero));
  }
  if (!data.empty()) {
    copy(walks, source.data->data(), data.data(), std::ssize(data));
  }
  return builder.add_constant(shape, builder.encoding(x), std::move(data));
}

graph::Slice whole(int rank) {
  return {Integers(rank, 0), Integers(rank, 1)};
}

int sliced(Builder& builder, int x, const graph::Slice& how, const Shape& shape) {
  const graph::Slice all = whole(builder.rank(x));
  if (shape == builder.shape(x) && how.starts == all.starts && how.steps == all.steps) {
    return x;
  }
  if (!builder.is_constant(x)) {
    return builder.add_node(how, {x}, shape, builder.encoding(x));
  }
  std::vector<Walk> walks = walks_of(builder[x]);
  for (std::size_t axis = 0; axis < walks.size(); ++axis) {
    walks[axis].count = shape[axis];
    walks[axis].start = how.starts[axis];
    walks[axis].step = how.steps[axis];
  }
  return copied(builder, x, shape, walks);
}

std::int64_t elements_before(const Shape& shape, int axis) {
  return graph::elements({shape.begin(), shape.begin() + axis});
}

std::vector<bool> marked_axes(const Builder& builder, const Integers& axes, int rank) {
  std::vector<bool> marked(rank);
  for (const std::int64_t given : axes) {
    const int axis = builder.axis(given, rank);
    builder.require(!marked[axis], "it names axis {} twice", axis);
    marked[axis] = true;
  }
  return marked;
}

int gathered_constant(Builder& builder, int x, const Integers& picks, int axis, const Shape& shape) {
  std::string data = builder.allocate(shape, builder[x].type);
  const Walk walk = walks_of(builder[x])[axis];
  const char* from = builder[x].data->data();
  for (char* to = data.data(); to < data.data() + data.size();
       from += walk.count * walk.source_stride_bytes) {
    for (const std::int64_t pick : picks) {
      to = std::copy_n(from + pick * walk.source_stride_bytes, walk.source_stride_bytes, to);
    }
  }
  return builder.add_constant(shape, builder.encoding(x), std::move(data));
}

} // namespace

int reshape(Builder& builder, int x, const Shape& shape) {
  builder.require_sane(shape);
  builder.require(graph::elements(shape) == graph::elements(builder.shape(x)), "{} cannot be reshaped to {}",
                  described(builder.shape(x)), described(shape));
  if (shape == builder.shape(x)) {
    return x;
  }
  return builder.is_constant(x) ? builder.add_constant(shape, builder.encoding(x), builder[x].data)
                                : builder.add_node(graph::Reshape{}, {x}, shape, builder.encoding(x));
}

int reshape_as_asked(Builder& builder, int x, Shape shape) {
  const auto batch = builder.stretched_batch();
  if (batch && !builder.is_constant(x) && !shape.empty() && shape[0] == 1 && builder.rank(x) > 0 &&
      builder.shape(x)[0] % *batch == 0) {
    shape[0] = *batch;
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    const std::string asked = described(shape);
    const std::int64_t count = graph::elements(builder.shape(x));
    *open = 1;
    builder.require(is_sane(shape) && graph::elements(shape) > 0 && count % graph::elements(shape) == 0,
                    "{} cannot be reshaped to {}", described(builder.shape(x)), asked);
    *open = count / graph::elements(shape);
  }
  return reshape(builder, x, shape);
}

int with_rank(Builder& builder, int x, int rank) {
  Shape shape = builder.shape(x);
  shape.insert(shape.begin(), std::max(rank - builder.rank(x), 0), 1);
  return reshape(builder, x, shape);
}

int squeeze(Builder& builder, int x, const Integers& axes) {
  const std::vector<bool> marked = marked_axes(builder, axes, builder.rank(x));
  builder.step().drops_all_ones = axes.empty();
  Shape shape;
  for (int axis = 0; axis < builder.rank(x); ++axis) {
    const std::int64_t size = builder.shape(x)[axis];
    builder.require(size == 1 || !marked[axis], "axis {} of {} is not of size 1", axis,
                    described(builder.shape(x)));
    if (axes.empty() ? size != 1 : !marked[axis]) {
      shape.push_back(size);
    }
  }
  return reshape(builder, x, shape);
}

int unsqueeze(Builder& builder, int x, const Integers& axes) {
  Shape shape;
  auto next = builder.shape(x).begin();
  for (const bool is_new : marked_axes(builder, axes, builder.rank(x) + static_cast<int>(axes.size()))) {
    shape.push_back(is_new ? 1 : *next++);
  }
  return reshape(builder, x, shape);
}

int transpose(Builder& builder, int x, const Integers& order) {
  const int rank = builder.rank(x);
  builder.require(std::ssize(order) == rank, "an order of {} axes does not fit {}", order.size(),
                  described(builder.shape(x)));
  marked_axes(builder, order, rank);
  const std::vector<Walk> straight = walks_of(builder[x]);
  graph::Transpose how;
  Shape shape;
  std::vector<Walk> walks;
  std::vector<int> long_axes;
  for (const std::int64_t given : order) {
    const int axis = how.order.emplace_back(builder.axis(given, rank));
    walks.push_back(straight[axis]);
    if (shape.emplace_back(builder.shape(x)[axis]) != 1) {
      long_axes.push_back(axis);
    }
  }
  if (std::ranges::is_sorted(long_axes)) {
    return reshape(builder, x, shape);
  }
  return builder.is_constant(x) ? copied(builder, x, shape, walks)
                                : builder.add_node(how, {x}, shape, builder.encoding(x));
}

int concat(Builder& builder, std::vector<int> parts, std::int64_t given_axis) {
  builder.require(!parts.empty(), "it has no inputs");
  const int first = parts.front();
  const int axis = builder.axis(given_axis, builder.rank(first));
  Shape shape = builder.shape(first);
  shape[axis] = 0;
  for (const int part : parts) {
    Shape expected = shape;
    expected[axis] = builder.rank(part) > axis ? builder.shape(part)[axis] : 0;
    builder.require(builder.shape(part) == expected, "{} and {} cannot be joined along axis {}",
                    described(builder.shape(first)), described(builder.shape(part)), axis);
    builder.require(builder.encoding(part) == builder.encoding(first), "its inputs differ in type");

    shape[axis] += expected[axis];
  }
  std::erase_if(parts, [&](int part) { return builder.shape(part)[axis] == 0; });
  if (parts.size() == 1) {
    return parts.front();
  }
  if (!are_constant(builder, parts)) {
    return builder.add_node(graph::Concat{axis}, parts, shape, builder.encoding(first));
  }
  std::string data = builder.allocate(shape, builder[first].type);
  const std::int64_t rows = elements_before(shape, axis);
  char* to = data.data();
  for (std::int64_t row = 0; row < rows && !data.empty(); ++row) {
    for (const int part : parts) {
      const std::int64_t bytes = builder[part].bytes() / rows;
      to = std::copy_n(builder[part].data->data() + row * bytes, bytes, to);
    }
  }
  return builder.add_constant(shape, builder.encoding(first), std::move(data));
}

int slice(Builder& builder, int x, const std::vector<Range>& ranges) {
  graph::Slice how = whole(builder.rank(x));
  Shape shape = builder.shape(x);
  for (const Range& range : ranges) {
    const int axis = builder.axis(range.axis, builder.rank(x));
    builder.require(range.step != 0, "its step is 0");
    const std::int64_t size = builder.shape(x)[axis];
    const std::int64_t step = std::clamp(range.step, -max_elements, max_elements);
    const std::int64_t lowest = step < 0 ? -1 : 0;
    const auto place = [&](std::int64_t at) {
      return std::clamp(at < 0 ? at + size : at, lowest, size + lowest);
    };
    const std::int64_t length = (place(range.end) - place(range.start)) * (step < 0 ? -1 : 1);
    shape[axis] = length > 0 ? (length - 1) / std::abs(step) + 1 : 0;
    how.starts[axis] = place(range.start);
    how.steps[axis] = shape[axis] > 1 ? step : 1;
  }
  return sliced(builder, x, how, shape);
}

int pad(Builder& builder, int x, const Integers& before, const Integers& after) {
  Shape shape = builder.shape(x);
  builder.require(before.size() == shape.size() && after.size() == shape.size(),
                  "its padding does not fit {}", described(shape));
  graph::Slice how = whole(builder.rank(x));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    for (const std::int64_t amount : {before[axis], after[axis]}) {
      builder.require(amount >= -max_elements && amount <= max_elements, "a padding of {} is out of range",
                      amount);
      shape[axis] += amount;
    }
    how.starts[axis] = -before[axis];
  }
  return sliced(builder, x, how, shape);
}

Shape common_shape(const Builder& builder, const Shape& a, const Shape& b) {
  Shape shape = a.size() < b.size() ? b : a;
  const Shape& shorter = a.size() < b.size() ? a : b;
  auto size = shape.end() - std::ssize(shorter);
  for (const std::int64_t other : shorter) {
    builder.require(*size == other || *size == 1 || other == 1, "{} and {} do not broadcast", described(a),
                    described(b));
    *size = *size == 1 ? other : *size;
    ++size;
  }
  builder.require_sane(shape);
  return shape;
}

int broadcast(Builder& builder, int x, const Shape& shape) {
  builder.require(common_shape(builder, builder.shape(x), shape) == shape, "{} does not broadcast to {}",
                  described(builder.shape(x)), described(shape));
  x = with_rank(builder, x, static_cast<int>(shape.size()));
  graph::Slice how = whole(builder.rank(x));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    how.steps[axis] = shape[axis] == builder.shape(x)[axis] ? 1 : 0;
  }
  return sliced(builder, x, how, shape);
}

int gather(Builder& builder, int x, int indices, std::int64_t given_axis) {
  const int axis = builder.axis(given_axis, builder.rank(x));

  const std::int64_t size = builder.shape(x)[axis];
  Shape shape = builder.shape(x);
  shape.insert(shape.erase(shape.begin() + axis), builder.shape(indices).begin(),
               builder.shape(indices).end());
  if (builder.is_constant(indices)) {
    Integers picks = integers(builder, indices, "indices");
    for (std::int64_t& pick : picks) {
      pick = builder.index(pick, size);
    }
    if (builder.is_constant(x)) {
      return gathered_constant(builder, x, picks, axis, shape);
    }
    const auto is_gap = [](std::int64_t pick, std::int64_t next) { return next != pick + 1; };
    if (!picks.empty() && std::ranges::adjacent_find(picks, is_gap) == picks.end()) {
      return reshape(builder, slice(builder, x, {{axis, picks.front(), picks.back() + 1}}), shape);
    }
  }
  builder.require(builder[indices].type == Type::i64 || builder[indices].type == Type::i32,
                  "its indices are {}, and must be i32 or i64", to_string(builder[indices].type));
  x = as_held(builder, x);
  return builder.add_node(graph::Gather{axis}, {x, indices}, shape, builder.encoding(x));
}

} // namespace ridgeline::importers::models
