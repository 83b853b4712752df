#include "core/compiler/codegen/llvm/matrix_unit.h"

#include "core/compiler/codegen/llvm/builder/ir_impl.h"

#include <llvm/IR/ValueSymbolTable.h>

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
  MatrixEmitter(Ir& ir, const schedule::Compute& compute, const Tile& tile)
      : ir_(ir), s_(ir.impl()), compute_(compute), tile_(tile), lanes_(compute.tiling.lanes),
        down_(ceil_div(tile.rows, lanes_)), across_(ceil_div(tile.columns, lanes_)),
        rows_(tile.reads[compute.roles.m.reads.front()]), columns_(tile.reads[compute.roles.n.reads.front()]),
        loops_(reduction_loops(compute.nest, compute.tiling.k_axis, false)) {}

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
    return std::min(lanes_, tile_.rows - i * lanes_);
  }
  [[nodiscard]] std::int64_t width(std::int64_t j) const {
    return std::min(lanes_, tile_.columns - j * lanes_);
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
    const std::int64_t size = tile_.rows << 16 | tile_.columns;
    const auto set = [&] {
      llvm::Constant* bytes = llvm::ConstantDataArray::get(s_.context, shapes.bytes);
      call(s_, "ldtilecfg", {s_.add_constant("shapes", bytes, llvm::GlobalValue::PrivateLinkage)});
      s_.builder.CreateStore(s_.builder.getInt64(size), last);
    };
    ir_.choose(equal({&ir_, s_.builder.CreateLoad(s_.builder.getInt64Ty(), last)}, size), {}, set);
  }

  void move(const char* instruction, std::int64_t matrix, Value pointer, std::int64_t pitch) {
    call(s_, instruction,
         {s_.builder.getInt8(matrix), s_.builder.CreatePointerBitCastOrAddrSpaceCast(pointer, s_.pointer),
          s_.builder.getInt64(pitch * word_bytes)});
  }

  // The operands move to `position` along one reduced axis. The axes after it are loops.
  void add_taps(std::size_t level, const Int& position, Value rows, Value columns) {
    rows = ir_.advance(rows, position * rows_.strides[loops_[level]]);
    columns = ir_.advance(columns, position * columns_.strides[loops_[level]]);
    if (level + 1 == loops_.size()) {
      multiply(rows, columns);
      return;
    }
    ir_.repeat(compute_.nest.axes[loops_[level + 1]].extent,
               [&](const Int& tap) { add_taps(level + 1, tap, rows, columns); });
  }

  void multiply(Value rows, Value columns) {
    const tensor::Expr& value = compute_.nest.value;
    const char* instruction = value.op == tensor::Op::dot_bf16                ? "tdpbf16ps"
                              : compute_.on_rows(value.operands.front().read) ? "tdpbusd"
                                                                              : "tdpbsud";
    const std::int64_t pitch = rows_.strides[compute_.roles.m.axis];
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
    llvm::AllocaInst* room = entry.CreateAlloca(llvm::ArrayType::get(entry.getInt32Ty(), tile_.rows * pitch));
    room->setAlignment(llvm::Align(64));
    Value start = ir_.pointing_to(compute_.nest.type, room);
    for (std::int64_t sum = 0; sum < down_ * across_; ++sum) {
      move("tilestored64", sum, ir_.advance(start, (sum / across_ * pitch + sum % across_) * lanes_), pitch);
    }
    Values sums;
    for (std::int64_t i = 0; i < tile_.rows * across_; ++i) {
      sums.push_back(ir_.load(ir_.advance(start, i * lanes_), {lanes_, width(i % across_)}));
    }
    return sums;
  }

  Ir& ir_;
  Ir::Impl& s_;
  const schedule::Compute& compute_;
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
bool suits_matrix_unit(Ir& ir, const schedule::Compute& compute, const Tile& tile) {
  const Ir::Impl& s = ir.impl();
  const schedule::Nest& nest = compute.nest;
  const schedule::Tiling& t = compute.tiling;
  const schedule::Roles& roles = compute.roles;
  const bool is_product = (nest.value.op == tensor::Op::dot_bytes || nest.value.op == tensor::Op::dot_bf16) &&
                          nest.value_reads == 2 && roles.m.reads.size() == 1 && roles.n.reads.size() == 1;
  return std::ranges::count(s.extensions, s.base_isa + "_amx") > 0 && is_product && !t.dot &&
         !nest.sparsity && tile.fills.empty() &&
         t.lanes * word_bytes == Target{.isa = s.base_isa}.vector_bytes() && 2 * t.m.tile >= t.lanes &&
         t.k_block >= t.lanes && tile.reads[roles.m.reads.front()].strides[t.k_axis] == 1 &&
         tile.reads[roles.n.reads.front()].strides[roles.n.axis] == 1;
}

Values emit_matrix_sums(Ir& ir, const schedule::Compute& compute, const Tile& tile, const Int& squares) {
  ir.impl().isa = ir.impl().base_isa + "_amx";
  return MatrixEmitter(ir, compute, tile).emit(squares);
}

void release_matrix_unit(Ir& ir) {
  if (find_shapes(ir.impl()) != nullptr) {
    call(ir.impl(), "tilerelease", {});
  }
}

} // namespace ridgeline::codegen
