// Ir's vector arithmetic and shuffles.
#include "core/base/error.h"
#include "core/compiler/codegen/llvm/builder/ir_impl.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace ridgeline::codegen {

using tensor::Op;

namespace {

// As an i32 of 0 or 1.
Value compare_lanes(llvm::IRBuilder<>& builder, Op op, Value a, Value b) {
  using Test = llvm::CmpInst;
  constexpr std::array wholes{Test::ICMP_SLT, Test::ICMP_SLE, Test::ICMP_EQ, Test::ICMP_NE};
  constexpr std::array reals{Test::FCMP_OLT, Test::FCMP_OLE, Test::FCMP_OEQ, Test::FCMP_UNE};
  const auto test = (is_whole(a) ? wholes : reals).at(static_cast<int>(op) - static_cast<int>(Op::less));
  return builder.CreateZExt(builder.CreateCmp(test, a, b),
                            a->getType()->getWithNewType(builder.getInt32Ty()));
}

bool is_never_nan(Value vector) {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(vector);
  const auto* number =
      constant != nullptr ? llvm::dyn_cast_or_null<llvm::ConstantFP>(constant->getSplatValue()) : nullptr;
  return number != nullptr && !number->isNaN();
}

// x86's instruction passes on only one operand's NaN. The test of the other stays off a reduction's chain of
// `a`s.
Value extreme(llvm::IRBuilder<>& builder, Op op, Value a, Value b) {
  if (is_never_nan(a)) {
    std::swap(a, b);
  }
  Value picked =
      builder.CreateSelect(op == Op::min ? builder.CreateFCmpOLT(b, a) : builder.CreateFCmpOGT(b, a), b, a);
  return is_never_nan(b) ? picked : builder.CreateSelect(builder.CreateFCmpUNO(b, b), b, picked);
}

} // namespace

Value Ir::splat_as_loaded(Value pointer, double number, std::int64_t count) {
  return splat(number, count, Impl::type_at(pointer));
}

Value Ir::splat(long double number, std::int64_t count, Type type) {
  type = arithmetic_type(type);
  llvm::Type* vector = llvm::FixedVectorType::get(impl_->element(type), count);
  return is_real(type)
             ? llvm::ConstantFP::get(vector, static_cast<double>(number))
             : llvm::ConstantInt::getSigned(
                   vector, static_cast<std::int64_t>(std::clamp(number, lowest_of(type), highest_of(type))));
}

Value Ir::apply(Op op, Value a, Value b, Value c) {
  if (op >= Op::dot_bytes && op <= Op::dot_bf16) {
    return dot_add(op, a, b, splat(0, lane_count(a), op == Op::dot_bf16 ? Type::f32 : Type::i32));
  }
  if (op == Op::multiply_add) {
    return multiply_add(a, b, c);
  }
  if (op == Op::dot_nibbles) {
    return add_nibble_dots(*this, a, b, c);
  }
  if (op == Op::select) {
    return impl_->builder.CreateSelect(impl_->builder.CreateIsNotNull(a), b, c);
  }
  if (op >= Op::less && op <= Op::not_equal) {
    return compare_lanes(impl_->builder, op, a, b);
  }
  if (Value whole = apply_whole(*this, op, a, b)) {
    return whole;
  }
  llvm::IRBuilder<>& builder = impl_->builder;
  switch (op) {
  case Op::add:
    return builder.CreateFAdd(a, b);
  case Op::subtract:
    return builder.CreateFSub(a, b);
  case Op::multiply:
    return builder.CreateFMul(a, b);
  case Op::divide:
    return builder.CreateFDiv(a, b);
  case Op::min:
  case Op::max:
    return extreme(builder, op, a, b);
  case Op::negate:
    return builder.CreateFNeg(a);
  case Op::abs:
    return builder.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, a);
  case Op::relu:
    return apply(Op::max, a, llvm::Constant::getNullValue(a->getType()));
  case Op::floor:
    return builder.CreateUnaryIntrinsic(llvm::Intrinsic::floor, a);
  case Op::round:
    return builder.CreateUnaryIntrinsic(llvm::Intrinsic::rint, a);
  case Op::sqrt:
    return builder.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, a);
  default:
    return apply_function(*this, op, a, b);
  }
}

Value Ir::multiply_add(Value a, Value b, Value addend) {
  if (is_whole(addend)) {
    return apply(Op::add, addend, apply(Op::multiply, a, b));
  }
  return impl_->builder.CreateIntrinsic(llvm::Intrinsic::fmuladd, {addend->getType()}, {a, b, addend});
}

Values Ir::interleave(std::int64_t count, const std::function<Value(std::int64_t)>& compute) {
  llvm::BasicBlock* block = impl_->builder.GetInsertBlock();
  Values results;
  std::vector<std::pair<std::size_t, llvm::Instruction*>>
      order; // Each with its place in its own computation.
  for (std::int64_t i = 0; i < count; ++i) {
    llvm::Instruction* before = block->empty() ? nullptr : &block->back();
    results.push_back(compute(i));
    std::size_t place = 0;
    for (auto next = before == nullptr ? block->begin() : std::next(before->getIterator());
         next != block->end(); ++next) {
      order.emplace_back(place++, &*next);
    }
  }
  // One that branches stays as it is.
  if (impl_->builder.GetInsertBlock() == block) {
    std::ranges::stable_sort(order, {}, &decltype(order)::value_type::first);
    for (const auto& [place, instruction] : order) {
      instruction->removeFromParent();
      impl_->builder.Insert(instruction);
    }
  }
  return results;
}

Value Ir::reduce(Op op, Value vector) {
  for (unsigned half = lane_count(vector) / 2; half > 0; half /= 2) {
    const auto lanes_from = [&](unsigned first) {
      std::vector<int> lanes(half);
      std::iota(lanes.begin(), lanes.end(), first);
      return impl_->builder.CreateShuffleVector(vector, lanes);
    };
    Value low = lanes_from(0);
    vector = apply(op, low, lanes_from(half));
  }
  return vector;
}

// Each round swaps one bit of the row's number with that bit of the lane's.
Values Ir::transpose(Values rows) {
  const int count = static_cast<int>(lane_count(rows.front()));
  rows.resize(count, llvm::PoisonValue::get(rows.front()->getType()));
  for (int bit = 1; bit < count; bit *= 2) {
    std::vector<int> low(count);
    std::vector<int> high(count);
    for (int lane = 0; lane < count; ++lane) {
      low[lane] = (lane & bit) == 0 ? lane : count + lane - bit;
      high[lane] = low[lane] + bit;
    }
    for (int row = 0; row < count; ++row) {
      if ((row & bit) == 0) {
        Value first = impl_->builder.CreateShuffleVector(rows[row], rows[row + bit], low);
        rows[row + bit] = impl_->builder.CreateShuffleVector(rows[row], rows[row + bit], high);
        rows[row] = first;
      }
    }
  }
  return rows;
}

} // namespace ridgeline::codegen
