#include "core/compiler/codegen/llvm/matrix_unit.h"

#include "core/compiler/codegen/llvm/builder/ir_impl.h"

#include <llvm/IR/ValueSymbolTable.h>

#include "core/base/integer.h"
#include <array>

namespace ridgeline::codegen {
namespace {

constexpr std::int64_t word_bytes = 4;
// A step's variable for the shapes that the unit is set to.
constexpr const char* shapes_name = "matrix_shapes";

// What LDTILECFG reads.
struct Shapes {
  void set(std::int64_t matrix, std::int64_t rows, std::int64_t words) {
    bytes.at(16 + 2 * matrix) = words * word_bytes;
    bytes.at(48 + matrix) = rows;
  }

  std::array<std::uint8_t, 64> bytes{1}; // The first is the palette.
};

void call(Ir::Impl& s, const std::string& name, const Values& arguments) {
  std::vector<llvm::Type*> types(arguments.size());
  std::ranges::transform(arguments, types.begin(), &llvm::Value::getType);
  llvm::FunctionType* type = llvm::FunctionType::get(s.builder.getVoidTy(), types, false);
  s.builder.CreateCall(s.module.getOrInsertFunction("llvm.x86." + name, type), arguments);
}

Value find_shapes(Ir::Impl& s) {
  return s.function()->getValueSymbolTable()->lookup(shapes_name);
}

// The unit's registers hold the sums, then the row operand's squares, then the column operand's.
class MatrixEmitter {
public:
  MatrixEmitter(Ir& ir, const Tile& tile)
      : ir_(ir), s_(ir.impl()), tile_(tile), lanes_(tile.shape.lanes),
        down_(ceil_div(tile.shape.rows, lanes_)), across_(tile.shape.vectors),
        rows_(tile.reads[tile.plan.on_rows(0) ? 0 : 1]), columns_(tile.reads[tile.plan.on_rows(0) ? 1 : 0]),
        loops_(tile.plan.loops()) {}

  Values emit(const Int& squares) {
    set_shapes();
    for (std::int64_t sum = 0; sum < down_ * across_; ++sum) {
      call(s_, "tilezero", {s_.builder.getInt8(sum)});
    }
    const auto square = [&](const Int& i) { add_taps(0, i * lanes_, rows_.pointer, columns_.pointer); };
    ir_.repeat(squares, square, true);
    return take_sums();
  }

private:
  [[nodiscard]] std::int64_t row_matrix(std::int64_t i) const { return down_ * across_ + i; }
  [[nodiscard]] std::int64_t column_matrix(std::int64_t j) const { return row_matrix(down_) + j; }
  [[nodiscard]] std::int64_t height(std::int64_t i) const {
    return std::min(lanes_, tile_.shape.rows - i * lanes_);
  }
  [[nodiscard]] std::int64_t width(std::int64_t j) const {
    return std::min(lanes_, tile_.shape.elements - j * lanes_);
  }

  [[nodiscard]] llvm::IRBuilder<> at_entry() const {
    llvm::BasicBlock& entry = s_.function()->getEntryBlock();
    return {&entry, entry.begin()};
  }

  // Setting them is slow, so it is done only where a tile's size differs from the last one's.
  void set_shapes() {
    Shapes shapes;
    for (std::int64_t i = 0; i < down_; ++i) {
      shapes.set(row_matrix(i), height(i), lanes_);
      for (std::int64_t j = 0; j < across_; ++j) {
        shapes.set(column_matrix(j), lanes_, width(j));
        shapes.set(i * across_ + j, height(i), width(j));
      }
    }
    Value last = find_shapes(s_);
    if (last == nullptr) {
      llvm::IRBuilder<> entry = at_entry();
      last = entry.CreateAlloca(entry.getInt64Ty(), nullptr, shapes_name);
      entry.CreateStore(entry.getInt64(0), last);
    }
    const std::int64_t size = tile_.shape.rows << 16 | tile_.shape.elements;
    const auto set = [&] {
      llvm::Constant* bytes = llvm::ConstantDataArray::get(s_.context, shapes.bytes);
      call(s_, "ldtilecfg", {s_.add_constant("shapes", bytes, llvm::GlobalValue::PrivateLinkage)});
      s_.builder.CreateStore(s_.builder.getInt64(size), last);
    };
    ir_.choose(equal({&ir_, s_.builder.CreateLoad(s_.builder.getInt64Ty(), last)}, size), {}, set);
  }

  void move(const char* instruction, std::int64_t matrix, Value pointer, const Int& pitch) {
    call(s_, instruction,
         {s_.builder.getInt8(matrix), s_.builder.CreatePointerBitCastOrAddrSpaceCast(pointer, s_.pointer),
          s_.integer(pitch * word_bytes)});
  }

  // The operands move to `position` along one reduced axis. The axes after it are loops.
  void add_taps(std::size_t level, const Int& position, Value rows, Value columns) {
    rows = ir_.advance(rows, position * rows_.strides[loops_[level]]);
    columns = ir_.advance(columns, position * columns_.strides[loops_[level]]);
    if (level + 1 == loops_.size()) {
      multiply(rows, columns);
      return;
    }
    ir_.repeat(tile_.extents[loops_[level + 1]],
               [&](const Int& tap) { add_taps(level + 1, tap, rows, columns); });
  }

  void multiply(Value rows, Value columns) {
    const tensor::Expr& value = tile_.nest.value;
    const char* instruction = value.op == tensor::Op::dot_bf16                  ? "tdpbf16ps"
                              : tile_.plan.on_rows(value.operands.front().read) ? "tdpbusd"
                                                                                : "tdpbsud";
    const Int& pitch = rows_.strides[tile_.shape.row_axis];
    llvm::IRBuilder<>& b = s_.builder;
    for (std::int64_t i = 0; i < down_; ++i) {
      move("tileloadd64", row_matrix(i), ir_.advance(rows, i * lanes_ * pitch), pitch);
      for (std::int64_t j = 0; j < across_; ++j) {
        if (i == 0) {
          move("tileloadd64", column_matrix(j), ir_.advance(columns, j * lanes_),
               columns_.strides[loops_.front()]);
        }
        call(s_, instruction,
             {b.getInt8(i * across_ + j), b.getInt8(row_matrix(i)), b.getInt8(column_matrix(j))});
      }
    }
  }

  // The only way from the unit to the vector registers is through memory.
  Values take_sums() {
    const std::int64_t pitch = across_ * lanes_;
    llvm::IRBuilder<> entry = at_entry();
    llvm::AllocaInst* room =
        entry.CreateAlloca(llvm::ArrayType::get(entry.getInt32Ty(), tile_.shape.rows * pitch));
    room->setAlignment(llvm::Align(64));
    Value start = ir_.pointing_to(tile_.nest.type, room);
    for (std::int64_t sum = 0; sum < down_ * across_; ++sum) {
      move("tilestored64", sum, ir_.advance(start, (sum / across_ * pitch + sum % across_) * lanes_), pitch);
    }
    Values sums;
    for (std::int64_t i = 0; i < tile_.shape.rows * across_; ++i) {
      sums.push_back(ir_.load(ir_.advance(start, i * lanes_), {lanes_, width(i % across_)}));
    }
    return sums;
  }

  Ir& ir_;
  Ir::Impl& s_;
  const Tile& tile_;
  std::int64_t lanes_;
  std::int64_t down_; // Squares in the tile.
  std::int64_t across_;
  const View& rows_;
  const View& columns_;
  std::vector<int> loops_;
};

} // namespace

// Since its sums fit in the vector registers, such a tile is at most three squares, which leaves the unit
// enough of its eight for the operands.
bool suits_matrix_unit(Ir& ir, const Tile& tile) {
  const Ir::Impl& s = ir.impl();
  const ir::Nest& nest = tile.nest;
  const ir::Tile& t = tile.plan;
  if ((nest.value.op != tensor::Op::dot_bytes && nest.value.op != tensor::Op::dot_bf16) ||
      nest.value_reads != 2 ||
      std::ranges::count(nest.value.operands, tensor::Op::read, &tensor::Expr::op) != 2) {
    return false;
  }
  const View& rows = tile.reads[t.on_rows(0) ? 0 : 1];
  const View& columns = tile.reads[t.on_rows(0) ? 1 : 0];
  return std::ranges::count(s.extensions, s.base_isa + "_amx") > 0 && !t.dot && !nest.sparsity &&
         tile.fills.empty() && t.columns.is_fixed() &&
         t.lanes * word_bytes == Target{.isa = s.base_isa}.vector_bytes() && 2 * t.rows.high() >= t.lanes &&
         t.steps.high() >= t.lanes && rows.moves_along(t.row_axis) && !rows.moves_along(t.column_axis) &&
         rows.is_dense_along(t.k_axis) && !columns.moves_along(t.row_axis) &&
         columns.is_dense_along(t.column_axis);
}

Values emit_matrix_sums(Ir& ir, const Tile& tile, const Int& squares) {
  ir.impl().isa = ir.impl().base_isa + "_amx";
  return MatrixEmitter(ir, tile).emit(squares);
}

void release_matrix_unit(Ir& ir) {
  if (find_shapes(ir.impl()) != nullptr) {
    call(ir.impl(), "tilerelease", {});
  }
}

} // namespace ridgeline::codegen
