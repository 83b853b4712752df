#include "core/network/importers/operations/folding.h"

#include "core/base/text.h"
#include "core/compiler/tensor/parser.h"
#include "core/compiler/tensor/reference/elements.h"
#include "core/compiler/tensor/reference/reference.h"
#include "core/network/graph/fuse.h"
#include "core/network/importers/operations/arithmetic.h"

#include <algorithm>

namespace ridgeline::importers::models {
namespace {

// So that the reference's own values take little memory beside a large constant.
constexpr std::int64_t chunk_elements = 1 << 16;

// The brackets of a tensor that broadcasts to `whole`, whose axes are i0, i1 and so on.
std::string indices_of(const Shape& own, const Shape& whole) {
  std::vector<std::string> indices;
  for (std::size_t axis = whole.size() - own.size(); const std::int64_t size : own) {
    indices.push_back(size == 1 ? "0" : fmt::format("i{}", axis));
    ++axis;
  }
  return "[" + join(indices, ",") + "]";
}

// The expression reads the constants as C0, C1 and so on, and runs over `axes`.
int evaluated(Builder& builder, const std::string& text, const std::vector<int>& constants, const Shape& axes,
              const Shape& shape, Type type) {
  std::string data = builder.allocate(shape, type);
  if (data.empty()) {
    return builder.add_constant(shape, {type}, std::move(data));
  }
  tensor::Source source{.text = text, .type = real_type(type)};
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis] > 1) {
      source.extents[fmt::format("i{}", axis)] = axes[axis];
    }
  }
  for (std::size_t i = 0; i < constants.size(); ++i) {
    source.types[fmt::format("C{}", i)] = builder[constants[i]].type;
  }
  const tensor::Program program = tensor::parse_program(source);
  std::vector<void*> arguments;
  for (const int position : program.arguments()) {
    const std::string& name = program.tensors[position].name;
    // It only reads them.
    arguments.push_back(name[0] == 'C'
                            ? const_cast<char*>(builder[constants[std::stoul(name.substr(1))]].data->data())
                            : nullptr);
  }
  const tensor::Reference reference(program, arguments);
  const int output = program.arguments().back();
  const tensor::Box whole = tensor::Box::whole(program.tensors[output]);
  const std::size_t dim =
      std::ranges::find_if(shape, [](std::int64_t size) { return size > 1; }) - shape.begin();
  const std::int64_t rows = dim < shape.size() ? shape[dim] : 1;
  const std::int64_t step = std::max<std::int64_t>(chunk_elements / (whole.elements() / rows), 1);
  tensor::with_elements(type, static_cast<void*>(data.data()), [&]<typename T>(T* next) {
    for (std::int64_t first = 0; first < rows; first += step) {
      tensor::Box box = whole;
      if (dim < shape.size()) {
        box.ranges[dim] = {first, std::min(first + step, rows) - 1};
      }
      for (const tensor::Bounded& element : reference.compute(output, box)) {
        if constexpr (std::is_integral_v<T>) {
          *next++ = static_cast<T>(element.whole);
        } else {
          *next++ = T(element.value);
        }
      }
    }
  });
  return builder.add_constant(shape, {type}, std::move(data));
}

} // namespace

int folded_map(Builder& builder, const std::string& formula, const std::vector<int>& constants,
               const Shape& shape, Type type) {
  std::vector<std::string> reads;
  for (const int constant : constants) {
    reads.push_back(fmt::format("C{}{}", reads.size(), indices_of(builder.shape(constant), shape)));
  }
  return evaluated(builder,
                   fmt::format("Y{} = {}", indices_of(shape, shape), graph::with_inputs(formula, reads)),
                   constants, shape, shape, type);
}

int folded_reduction(Builder& builder, int constant, const graph::Reduce& how, const Shape& shape) {
  const Shape& from = builder.shape(constant);
  const Type type = builder[constant].type;
  if (graph::elements(from) == 0) {
    return filled(builder, shape,
                  how.kind == graph::Reduce::Kind::mean ? NAN : identity(how.reduction(), type), type);
  }
  const std::string divisor = how.kind == graph::Reduce::Kind::mean
                                  ? fmt::format(" / {}", graph::elements(from) / graph::elements(shape))
                                  : "";
  return evaluated(builder,
                   fmt::format("Y{} {} C0{}{}", indices_of(shape, shape), to_string(how.reduction()),
                               indices_of(from, from), divisor),
                   {constant}, from, shape, type);
}

} // namespace ridgeline::importers::models
