// TFLite's operators that only move elements.
#include "core/network/importers/operations/movement.h"
#include "core/network/importers/tflite/tflite_call.h"

#include <algorithm>

namespace ridgeline::importers::models {
namespace {

Integers list_input(const TfliteCall& call, std::size_t position, std::string_view what) {
  return integers(call.builder, call.plain(position), what);
}

int held_axis(const TfliteCall& call, std::int64_t given, int rank, bool is_image) {
  const int axis = call.builder.axis(given, rank);
  return is_image ? image_axis.at(axis) : axis;
}

// Sizes are joined as they are, and anything else in the output's encoding.
int joined(const TfliteCall& call, std::vector<int> parts, std::int64_t axis) {
  if (!are_constant(call.builder, parts) || call.encoding().quantisation) {
    std::ranges::transform(parts, parts.begin(),
                           [&](int part) { return convert(call.builder, part, call.encoding()); });
  }
  return concat(call.builder, parts, axis);
}

void read_concatenation(TfliteCall& call) {
  bool is_image = false;
  for (std::size_t position = 0; position < call.input_count(); ++position) {
    call.builder.require(call.rank(position) == call.rank(0), "its inputs differ in their number of axes");
    is_image |= call.prefers_image(position);
  }
  std::vector<int> parts;
  for (std::size_t position = 0; position < call.input_count(); ++position) {
    parts.push_back(call.input(position, is_image));
  }
  const auto& options = call.options<tflite::ConcatenationOptions>();
  const int axis = held_axis(call, options.axis(), call.rank(0), is_image);
  call.give(activated(call, joined(call, parts, axis), options.activation()), is_image);
}

void read_pack(TfliteCall& call) {
  const int axis = call.options<tflite::PackOptions>().axis();
  std::vector<int> parts;
  for (std::size_t position = 0; position < call.input_count(); ++position) {
    parts.push_back(unsqueeze(call.builder, call.plain(position), {axis}));
  }
  call.give(joined(call, parts, axis), false);
}

void read_pad(TfliteCall& call) {
  const Integers amounts = list_input(call, 1, "paddings");
  const int rank = call.rank(0);
  call.builder.require(std::ssize(amounts) == 2 * std::int64_t{rank}, "its padding does not fit {}",
                       described(call.shape(0)));
  const bool is_image = call.prefers_image(0);
  Integers before(rank);
  Integers after(rank);
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    before[held_axis(call, axis, rank, is_image)] = amounts[2 * axis];
    after[held_axis(call, axis, rank, is_image)] = amounts[2 * axis + 1];
  }
  call.give(pad(call.builder, call.input(0, is_image), before, after), is_image);
}

void read_reshape(TfliteCall& call) {
  Shape shape = call.has_input(1) && call.rank(1) == 1 ? list_input(call, 1, "sizes")
                : call.has_options() ? call.listed(call.options<tflite::ReshapeOptions>().shape())
                                     : call.output().value.shape;
  call.give(reshape_as_asked(call.builder, call.plain(0), std::move(shape)), false);
}

void read_squeeze(TfliteCall& call) {
  const Integers axes = call.listed(call.options<tflite::SqueezeOptions>().axes());
  call.give(squeeze(call.builder, call.plain(0), axes), false);
}

void read_transpose(TfliteCall& call) {
  const bool is_image = call.prefers_image(0);
  Integers order = list_input(call, 1, "axes");
  for (std::int64_t& axis : order) {
    axis = held_axis(call, axis, call.rank(0), is_image);
  }
  call.give(transpose(call.builder, call.input(0, is_image), order), false);
}

void read_split(TfliteCall& call) {
  const Integers given = list_input(call, 0, "axes");
  call.builder.require(given.size() == 1, "it needs one axis");
  const bool is_image = call.prefers_image(1);
  const int x = call.input(1, is_image);
  const int axis = held_axis(call, given.front(), call.rank(1), is_image);
  const std::int64_t size = call.builder.shape(x)[axis];
  const int count = call.options<tflite::SplitOptions>().count();
  call.builder.require(count > 0 && size % count == 0, "an axis of {} does not split into {}", size, count);
  for (std::int64_t part = 0; part < count; ++part) {
    call.give(slice(call.builder, x, {{axis, size / count * part, size / count * (part + 1)}}), is_image);
  }
}

void read_strided_slice(TfliteCall& call) {
  const auto& options = call.options<tflite::StridedSliceOptions>();
  if (options.ellipses() != 0 || options.new_axes() != 0 || options.has_relative_ends()) {
    throw Declined{"with an ellipsis, a new axis or relative ends"};
  }
  const Integers starts = list_input(call, 1, "starts");
  const Integers ends = list_input(call, 2, "ends");
  const Integers steps = list_input(call, 3, "steps");
  call.builder.require(ends.size() == starts.size() && steps.size() == starts.size() &&
                           std::ssize(starts) <= call.rank(0),
                       "its starts, ends and steps do not fit {}", described(call.shape(0)));
  const bool is_image = call.prefers_image(0) && options.dropped_axes() == 0;
  std::vector<Range> ranges;
  Integers dropped;
  for (int axis = 0; axis < std::ssize(starts); ++axis) {
    const auto has = [&](std::uint32_t mask) { return (mask >> axis & 1) != 0; };
    const bool is_forward = steps[axis] > 0;
    Range range{held_axis(call, axis, call.rank(0), is_image),
                has(options.open_starts()) ? (is_forward ? 0 : -1) : starts[axis],
                has(options.open_ends()) ? (is_forward ? INT64_MAX : INT64_MIN) : ends[axis], steps[axis]};
    call.builder.step().cuts.push_back({call.shape(0)[axis], range.start, range.end, range.step});
    if (has(options.dropped_axes())) {
      const std::int64_t start = call.builder.index(range.start, call.shape(0)[axis]);
      range = {axis, start, start + 1};
      dropped.push_back(axis);
    }
    ranges.push_back(range);
  }
  const int y = slice(call.builder, call.input(0, is_image), ranges);
  call.give(dropped.empty() ? y : squeeze(call.builder, y, dropped), is_image);
}

} // namespace

TfliteOperators tflite_movement_operators() {
  return {
      {"CONCATENATION", read_concatenation},
      {"EXPAND_DIMS",
       [](TfliteCall& call) {
         call.give(unsqueeze(call.builder, call.plain(0), list_input(call, 1, "axes")), false);
       }},
      {"PACK", read_pack},
      {"PAD", read_pad},
      {"RESHAPE", read_reshape},
      {"SHAPE",
       [](TfliteCall& call) {
         const int sizes = integer_list(call.builder, call.shape(0));
         call.give(convert(call.builder, sizes, {call.output().value.type}), false);
       }},
      {"SPLIT", read_split},
      {"SQUEEZE", read_squeeze},
      {"STRIDED_SLICE", read_strided_slice},
      {"TRANSPOSE", read_transpose},
  };
}

} // namespace ridgeline::importers::models
