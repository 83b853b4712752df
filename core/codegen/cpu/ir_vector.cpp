// Ir's vector loads, stores and arithmetic.
#include "core/base/error.h"
#include "core/codegen/cpu/ir_impl.h"

#include <llvm/IR/IntrinsicsX86.h>

#include <numbers>
#include <numeric>

namespace ridgeline::codegen {
namespace {

using tensor::Op;

unsigned lane_count(Value vector) {
  return llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements();
}

llvm::Align element_alignment(const Ir::Impl& s) {
  return llvm::Align(s.element->getScalarSizeInBits() / 8);
}

template <typename Lane>
llvm::Constant* constant_vector(std::int64_t count, Lane lane) {
  std::vector<llvm::Constant*> lanes;
  lanes.reserve(count);
  for (std::int64_t i = 0; i < count; ++i) {
    lanes.push_back(lane(i));
  }
  return llvm::ConstantVector::get(lanes);
}

Value first_lanes(Ir::Impl& s, std::int64_t count, std::int64_t active) {
  return constant_vector(count, [&](std::int64_t i) { return s.builder.getInt1(i < active); });
}

Value lanes_below(Ir::Impl& s, std::int64_t count, const Int& limit) {
  const Int clamped = max(0, min(limit, count));
  Value narrow = s.builder.CreateTrunc(s.integer(clamped), s.builder.getInt32Ty());
  return s.builder.CreateICmpSLT(
      constant_vector(count, [&](std::int64_t i) { return s.builder.getInt32(i); }),
      s.builder.CreateVectorSplat(count, narrow));
}

Value lane_pointers(Ir::Impl& s, Value pointer, Lanes lanes) {
  return s.builder.CreateGEP(s.element, pointer, constant_vector(lanes.count, [&](std::int64_t i) {
                               return s.builder.getInt64(i < lanes.active ? i * lanes.stride : 0);
                             }));
}

// Calls libm for each lane, through one function for each name and width.
Value call_libm(Ir& ir, const std::string& name, Value vector) {
  Ir::Impl& s = ir.impl();
  const std::string scalar_name = name + (s.element->isFloatTy() ? "f" : "");
  const std::string helper_name = scalar_name + ".x" + std::to_string(lane_count(vector));
  llvm::Function* helper = s.module.getFunction(helper_name);
  if (helper == nullptr) {
    const llvm::IRBuilderBase::InsertPointGuard back(s.builder);
    helper = s.add_function(helper_name, vector->getType(), {vector->getType()});
    Value lanes = s.builder.CreateAlloca(vector->getType());
    s.builder.CreateStore(helper->getArg(0), lanes);
    const llvm::FunctionCallee scalar = s.module.getOrInsertFunction(scalar_name, s.element, s.element);
    ir.repeat(lane_count(vector), [&](const Int& lane) {
      Value at = ir.advance(lanes, lane);
      s.builder.CreateStore(s.builder.CreateCall(scalar, {s.builder.CreateLoad(s.element, at)}), at);
    });
    s.builder.CreateRet(s.builder.CreateLoad(vector->getType(), lanes));
  }
  return s.builder.CreateCall(helper, {vector});
}

} // namespace

void Ir::prefetch(Value pointer, Level level) {
  llvm::IRBuilder<>& b = impl_->builder;
  b.CreateIntrinsic(llvm::Intrinsic::prefetch, {impl_->pointer},
                    {pointer, b.getInt32(level == Level::l1_for_writing ? 1 : 0),
                     b.getInt32(level == Level::l2 ? 2 : 3), b.getInt32(1)});
}

Value Ir::load(Value pointer, Lanes lanes) {
  Impl& s = *impl_;
  llvm::Type* type = llvm::FixedVectorType::get(s.element, lanes.count);
  if (lanes.stride == 0 || lanes.count == 1) {
    return s.builder.CreateVectorSplat(lanes.count,
                                       s.builder.CreateAlignedLoad(s.element, pointer, element_alignment(s)));
  }
  if (lanes.stride == 1 && lanes.active == lanes.count) {
    return s.builder.CreateAlignedLoad(type, pointer, element_alignment(s));
  }
  Value mask = first_lanes(s, lanes.count, lanes.active);
  Value zero = llvm::Constant::getNullValue(type);
  return lanes.stride == 1 ? s.builder.CreateMaskedLoad(type, pointer, element_alignment(s), mask, zero)
                           : s.builder.CreateMaskedGather(type, lane_pointers(s, pointer, lanes),
                                                          element_alignment(s), mask, zero);
}

// LLVM glues up to four plain loads from one pointer together, whatever the scheduler, and a tile that fills
// the registers then spills.
Value Ir::load_here(Value pointer, Lanes lanes) {
  Value value = load(pointer, lanes);
  if (auto* whole = llvm::dyn_cast<llvm::LoadInst>(value)) {
    whole->setVolatile(true);
  }
  return value;
}

void Ir::store(Value pointer, Value vector, Lanes lanes) {
  Impl& s = *impl_;
  if (lanes.count == 1 || (lanes.stride == 1 && lanes.active == lanes.count)) {
    s.builder.CreateAlignedStore(vector, pointer, element_alignment(s));
  } else if (lanes.stride == 1) {
    s.builder.CreateMaskedStore(vector, pointer, element_alignment(s),
                                first_lanes(s, lanes.count, lanes.active));
  } else {
    s.builder.CreateMaskedScatter(vector, lane_pointers(s, pointer, lanes), element_alignment(s),
                                  first_lanes(s, lanes.count, lanes.active));
  }
}

Value Ir::load_range(Value pointer, std::int64_t count, const Int& first, const Int& last) {
  Impl& s = *impl_;
  llvm::Type* type = llvm::FixedVectorType::get(s.element, count);
  Value before = lanes_below(s, count, first);
  Value mask = s.builder.CreateAnd(s.builder.CreateNot(before), lanes_below(s, count, last));
  return s.builder.CreateMaskedLoad(type, pointer, element_alignment(s), mask,
                                    llvm::Constant::getNullValue(type));
}

void Ir::store_range(Value pointer, Value vector, const Int& last) {
  impl_->builder.CreateMaskedStore(vector, pointer, element_alignment(*impl_),
                                   lanes_below(*impl_, lane_count(vector), last));
}

void Ir::store_streaming(Value pointer, Value vector) {
  Impl& s = *impl_;
  llvm::StoreInst* stored = s.builder.CreateAlignedStore(
      vector, pointer, llvm::Align(element_alignment(s).value() * lane_count(vector)));
  stored->setMetadata(llvm::LLVMContext::MD_nontemporal,
                      llvm::MDNode::get(s.context, llvm::ConstantAsMetadata::get(s.builder.getInt32(1))));
}

void Ir::fence_stores() {
  impl_->builder.CreateIntrinsic(llvm::Intrinsic::x86_sse_sfence, llvm::ArrayRef<llvm::Type*>(),
                                 llvm::ArrayRef<Value>());
}

Value Ir::splat(double number, std::int64_t count) {
  return llvm::ConstantFP::get(llvm::FixedVectorType::get(impl_->element, count), number);
}

Value Ir::apply(Op op, Value a, Value b) {
  llvm::IRBuilder<>& builder = impl_->builder;
  const auto number = [&](double value) { return splat(value, lane_count(a)); };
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
    return builder.CreateSelect(builder.CreateFCmpOLT(a, b), a, b);
  case Op::max:
    return builder.CreateSelect(builder.CreateFCmpOGT(a, b), a, b);
  case Op::negate:
    return builder.CreateFNeg(a);
  case Op::abs:
    return builder.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, a);
  case Op::relu:
    return apply(Op::max, number(0), a);
  case Op::sqrt:
    return builder.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, a);
  case Op::exp:
    return call_libm(*this, "exp", a);
  case Op::log:
    return call_libm(*this, "log", a);
  case Op::sin:
    return call_libm(*this, "sin", a);
  case Op::cos:
    return call_libm(*this, "cos", a);
  case Op::tanh:
    return call_libm(*this, "tanh", a);
  case Op::erf:
    return call_libm(*this, "erf", a);
  case Op::sigmoid:
    return builder.CreateFDiv(number(1),
                              builder.CreateFAdd(number(1), apply(Op::exp, builder.CreateFNeg(a))));
  case Op::gelu: {
    Value half = builder.CreateFMul(a, number(0.5));
    return multiply_add(half, apply(Op::erf, builder.CreateFMul(a, number(1 / std::numbers::sqrt2))), half);
  }
  case Op::number:
  case Op::read:
    break;
  }
  throw InternalError("a leaf was applied as an operation");
}

Value Ir::multiply_add(Value a, Value b, Value addend) {
  return impl_->builder.CreateIntrinsic(llvm::Intrinsic::fmuladd, {a->getType()}, {a, b, addend});
}

Value Ir::blend(Value a, Value b, std::int64_t active) {
  return active == lane_count(a)
             ? a
             : impl_->builder.CreateSelect(first_lanes(*impl_, lane_count(a), active), a, b);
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
