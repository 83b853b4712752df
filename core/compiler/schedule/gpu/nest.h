// A stage in the form that a GPU kernel has. Its axes fall into four groups, and each group is counted
// through as one flat index, so a convolution has the shape of a matrix product without being copied into
// one.
#pragma once

#include "core/compiler/tensor/program.h"

#include <array>
#include <map>
#include <optional>

namespace ridgeline::schedule::gpu {

// `columns` holds the output's innermost axis, and `reduced` the reduced ones.
enum Group : std::uint8_t { batch, rows, columns, reduced };
inline constexpr std::array all_groups{batch, rows, columns, reduced};

struct Buffer {
  std::string name; // An identifier. Its prefix keeps the user's name apart from every other.
  Type type = Type::f32;
  std::int64_t elements = 0;
  bool is_iota = false; // These three are the tensor's.
  tensor::Flag flag = tensor::Flag::none;
  std::vector<double> table;
};

// The operand is padding unless 0 <= index < size.
struct Guard {
  tensor::Index index;
  std::int64_t size = 0;
};

// The layout [batch][across / width][along][across % width], in which the last panel is whole.
struct Panels {
  Group across = columns;
  Group along = reduced;
  std::int64_t width = 1;
};

struct Access {
  int buffer = 0;
  tensor::Index offset; // In elements.
  std::vector<Guard> guards;
  std::optional<Panels> panels; // In place of `offset`.
  std::array<bool, 4> uses{};   // For each group.
  double padding = 0;           // Its value where a guard fails.
};

// The members that a schedule::Nest has too mean the same here.
struct Nest {
  std::string name;
  std::vector<tensor::Axis> axes;
  std::array<std::vector<int>, 4> groups; // The axes of each, outermost first. None has an extent of 1.
  Access write;
  tensor::Reduction reduction = tensor::Reduction::none;
  std::vector<Access> reads;
  std::size_t value_reads = 0;
  tensor::Expr value;
  std::vector<tensor::Expr> epilogue;
  Type type = Type::f32;               // Of `epilogue` too.
  std::map<int, Buffer> index_buffers; // Those of its lookups, each of which has one index: the offset.
  bool is_guard = false;

  [[nodiscard]] std::int64_t extent(Group group) const;
  [[nodiscard]] double points() const { return tensor::Stage{.axes = axes}.points(); }
  // In elements, along the group's innermost axis.
  [[nodiscard]] std::int64_t stride(const Access& operand, Group group) const;
  // Whether neighbouring threads should read the operand along the reduction axis, not along `side`.
  [[nodiscard]] bool lies_along_k(const Access& operand, Group side) const;
  // The group across which a read of `value` is shared within a block: it uses that and the reduction axis,
  // and not the other side.
  [[nodiscard]] std::optional<Group> side_of(std::size_t read) const;
  // A sum of nothing but a product of reads, so that a zero factor adds nothing.
  [[nodiscard]] bool is_sum_of_products() const;
};

struct Graph {
  std::vector<Buffer> buffers; // The arguments first.
  std::size_t arguments = 0;
  std::vector<Nest> nests;
};

[[nodiscard]] Graph make_graph(const tensor::Program& program);

// Fills in the groups, and what each operand uses.
void group_axes(Nest& nest);

} // namespace ridgeline::schedule::gpu
