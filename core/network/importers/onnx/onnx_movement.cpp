// ONNX's operators that only move elements.
#include "core/base/integer.h"
#include "core/network/importers/onnx/onnx_call.h"
#include "core/network/importers/operations/movement.h"

#include <algorithm>
#include <numeric>

namespace ridgeline::importers::models {
namespace {

// The first input, still quantised if it is so.
int moved(const OnnxCall& call) {
  return call.operand(0).value;
}

Integers counting(std::size_t count) {
  Integers list(count);
  std::iota(list.begin(), list.end(), 0);
  return list;
}

void read_dropout(OnnxCall& call) {
  if (call.has_input(2) && scalar(call.builder, call.input(2), "modes") != 0) {
    throw Declined{"in training mode"};
  }
  call.give(moved(call));
}

void read_reshape(OnnxCall& call) {
  const Shape& before = call.builder.shape(moved(call));
  Shape shape = integers(call.builder, call.input(1), "sizes");
  for (std::size_t axis = 0; axis < std::min(shape.size(), before.size()); ++axis) {
    shape[axis] = shape[axis] == 0 && call.integer("allowzero", 0) == 0 ? before[axis] : shape[axis];
  }
  call.give(reshape_as_asked(call.builder, moved(call), shape));
}

void read_flatten(OnnxCall& call) {
  Builder& builder = call.builder;
  const Shape& shape = builder.shape(moved(call));
  const std::int64_t given = call.integer("axis", 1);
  const auto split = given == std::ssize(shape)
                         ? shape.end()
                         : shape.begin() + builder.axis(given, builder.rank(moved(call)));
  call.give(reshape(builder, moved(call),
                    {graph::elements({shape.begin(), split}), graph::elements({split, shape.end()})}));
}

void read_transpose(OnnxCall& call) {
  Integers reversed = counting(call.builder.rank(moved(call)));
  std::ranges::reverse(reversed);
  call.give(transpose(call.builder, moved(call), call.list("perm", reversed)));
}

void read_concat(OnnxCall& call) {
  std::vector<int> parts = call.inputs();
  std::ranges::transform(parts, parts.begin(), [&](int part) { return as_held(call.builder, part); });
  call.give(concat(call.builder, parts, call.integer("axis")));
}

void read_slice(OnnxCall& call) {
  const Integers starts = call.list_or_input("starts", 1);
  const Integers ends = call.list_or_input("ends", 2);
  const Integers axes = call.list_or_input("axes", 3, counting(starts.size()));
  const Integers steps = call.list_or_input("steps", 4, Integers(starts.size(), 1));
  call.builder.require(ends.size() == starts.size() && axes.size() == starts.size() &&
                           steps.size() == starts.size(),
                       "its starts, ends, axes and steps differ in number");
  std::vector<Range> ranges;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    // Unlike NumPy's, a backward slice that starts before the axis still takes the first element.
    const std::int64_t size =
        call.builder.shape(moved(call))[call.builder.axis(axes[i], call.builder.rank(moved(call)))];
    call.builder.step().cuts.push_back({size, starts[i], ends[i], steps[i]});
    ranges.push_back({axes[i], std::max(starts[i], -size), ends[i], steps[i]});
  }
  call.give(slice(call.builder, moved(call), ranges));
}

void read_split(OnnxCall& call) {
  Builder& builder = call.builder;
  const int axis = builder.axis(call.integer("axis", 0), builder.rank(moved(call)));
  const std::int64_t size = builder.shape(moved(call))[axis];
  const std::int64_t count = std::ssize(call.node.outputs);
  Integers even(count, ceil_div(size, count));
  even.back() = size - even.front() * (count - 1);
  std::int64_t start = 0;
  for (const std::int64_t length : call.list_or_input("split", 1, even)) {
    builder.require(length >= 0 && length <= size - start, "its parts do not fit an axis of {}", size);
    call.give(slice(builder, moved(call), {{axis, start, start + length}}));
    start += length;
  }
  builder.require(start == size && std::ssize(call.results) == count, "its parts do not fill an axis of {}",
                  size);
}

void read_pad(OnnxCall& call) {
  Builder& builder = call.builder;
  const int x = call.input(0);
  const Integers amounts = call.list_or_input("pads", 1);
  const Integers axes = call.list_or_input("axes", 3, counting(builder.rank(x)));
  builder.require(amounts.size() == 2 * axes.size(), "its padding does not fit {}",
                  described(builder.shape(x)));
  Integers before(builder.rank(x));
  Integers after(builder.rank(x));
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const int axis = builder.axis(axes[i], builder.rank(x));
    before[axis] = amounts[i];
    after[axis] = amounts[axes.size() + i];
  }
  const bool has_filler = call.has_input(2) && graph::elements(builder.shape(call.input(2))) > 0;
  const Number filler = has_filler ? scalar(builder, call.input(2), "fillers") : call.real("value", 0);
  if (std::ranges::any_of(amounts, [](std::int64_t amount) { return amount > 0; }) &&
      (filler != 0 || call.text("mode", "constant") != "constant")) {
    throw Declined{"with anything but zeros"};
  }
  call.give(pad(builder, x, before, after));
}

void read_expand(OnnxCall& call) {
  Builder& builder = call.builder;
  const Shape asked = integers(builder, call.input(1), "sizes");
  call.give(broadcast(builder, moved(call), common_shape(builder, builder.shape(moved(call)), asked)));
}

void read_tile(OnnxCall& call) {
  Builder& builder = call.builder;
  int x = moved(call);
  const Integers repeats = integers(builder, call.input(1), "repeats");
  builder.require(std::ssize(repeats) == builder.rank(x), "its repeats do not fit {}",
                  described(builder.shape(x)));
  for (int axis = 0; axis < std::ssize(repeats); ++axis) {
    if (repeats[axis] != 1) {
      Shape shape = builder.shape(x);
      Shape copies = shape;
      copies.insert(copies.begin() + axis, repeats[axis]);
      x = broadcast(builder, unsqueeze(builder, x, {axis}), copies);
      shape[axis] *= repeats[axis];
      x = reshape(builder, x, shape);
    }
  }
  call.give(x);
}

// With constant indices, this and the next are a plain gather from the flattened input.
void read_gather_elements(OnnxCall& call) {
  Builder& builder = call.builder;
  const int x = call.input(0);
  const Shape& source = builder.shape(x);
  const Shape& shape = builder.shape(call.input(1));
  const Integers indices = integers(builder, call.input(1), "indices");
  const int along = builder.axis(call.integer("axis", 0), builder.rank(x));
  builder.require(shape.size() == source.size(), "indices of {} do not fit {}", described(shape),
                  described(source));
  const int places = tabulate(builder, shape, {Type::i64}, [&](std::int64_t position) {
    std::int64_t place = 0;
    std::int64_t stride = 1;
    std::int64_t rest = position;
    for (int axis = builder.rank(x) - 1; axis >= 0; --axis) {
      place += stride * builder.index(axis == along ? indices[position] : rest % shape[axis], source[axis]);
      stride *= source[axis];
      rest /= shape[axis];
    }
    return place;
  });
  call.give(gather(builder, reshape(builder, x, {graph::elements(source)}), places, 0));
}

void read_gather_nd(OnnxCall& call) {
  Builder& builder = call.builder;
  if (call.integer("batch_dims", 0) != 0) {
    throw Declined{"with batch_dims"};
  }
  const int x = call.input(0);
  const Shape& source = builder.shape(x);
  Shape shape = builder.shape(call.input(1));
  const Integers indices = integers(builder, call.input(1), "indices");
  builder.require(!shape.empty() && shape.back() <= builder.rank(x), "indices of {} do not fit {}",
                  described(shape), described(source));
  const std::int64_t depth = shape.back();
  shape.pop_back();
  const int places = tabulate(builder, shape, {Type::i64}, [&](std::int64_t position) {
    std::int64_t place = 0;
    for (std::int64_t axis = 0; axis < depth; ++axis) {
      place = place * source[axis] + builder.index(indices[position * depth + axis], source[axis]);
    }
    return place;
  });
  Shape rows(source.begin() + depth, source.end());
  rows.insert(rows.begin(), graph::elements({source.begin(), source.begin() + depth}));
  call.give(gather(builder, reshape(builder, x, rows), places, 0));
}

} // namespace

OnnxOperators onnx_movement_operators() {
  return {
      {"Concat", read_concat},
      {"Dropout", read_dropout},
      {"Expand", read_expand},
      {"Flatten", read_flatten},
      {"Gather",
       [](OnnxCall& call) {
         call.give(gather(call.builder, call.input(0), call.input(1), call.integer("axis", 0)));
       }},
      {"GatherElements", read_gather_elements},
      {"GatherND", read_gather_nd},
      {"Identity", [](OnnxCall& call) { call.give(moved(call)); }},
      {"Pad", read_pad},
      {"Reshape", read_reshape},
      {"Slice", read_slice},
      {"Split", read_split},
      {"Squeeze",
       [](OnnxCall& call) { call.give(squeeze(call.builder, moved(call), call.list_or_input("axes", 1))); }},
      {"Tile", read_tile},
      {"Transpose", read_transpose},
      {"Unsqueeze",
       [](OnnxCall& call) {
         call.give(unsqueeze(call.builder, moved(call), call.list_or_input("axes", 1)));
       }},
  };
}

} // namespace ridgeline::importers::models
