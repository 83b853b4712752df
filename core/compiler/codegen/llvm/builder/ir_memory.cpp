// Ir's loads, stores and prefetches.
#include "core/compiler/codegen/llvm/builder/ir_impl.h"
#include "core/compiler/schedule/cpu/tiling.h"

#include <llvm/IR/IntrinsicsX86.h>

namespace ridgeline::codegen {
namespace {

llvm::Align element_alignment(Ir::Impl& s, Value pointer) {
  return llvm::Align(s.stored(pointer)->getScalarSizeInBits() / 8);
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

Value lane_pointers(Ir::Impl& s, Value pointer, const Lanes& lanes) {
  Value numbers = constant_vector(
      lanes.count, [&](std::int64_t i) { return s.builder.getInt64(i < lanes.active ? i : 0); });
  return s.builder.CreateGEP(
      s.stored(pointer), pointer,
      s.builder.CreateMul(numbers, s.builder.CreateVectorSplat(lanes.count, s.integer(lanes.stride))));
}

// Where position i of a vector holds lane lane_at(i) of the bounds, or nothing if that is negative. Bounds
// that are known fold away.
template <typename LaneAt>
Value mask_within(Ir::Impl& s, std::int64_t count, const std::vector<Bound>& bounds, LaneAt lane_at) {
  llvm::IRBuilder<>& b = s.builder;
  Value mask = constant_vector(count, [&](std::int64_t i) { return b.getInt1(lane_at(i) >= 0); });
  for (const Bound& bound : bounds) {
    Value inside = nullptr;
    if (bound.step == 0) {
      inside = b.CreateVectorSplat(count, b.CreateICmpULT(s.integer(bound.first), s.integer(bound.size)));
    } else {
      Value first = b.CreateVectorSplat(count, b.CreateTrunc(s.integer(bound.first), b.getInt32Ty()));
      Value steps = constant_vector(count, [&](std::int64_t i) {
        return b.getInt32(std::max<std::int64_t>(lane_at(i), 0) * bound.step);
      });
      inside =
          b.CreateICmpULT(b.CreateAdd(first, steps),
                          b.CreateVectorSplat(count, b.CreateTrunc(s.integer(bound.size), b.getInt32Ty())));
    }
    mask = b.CreateAnd(inside, mask);
  }
  return mask;
}

std::vector<Bound> with_limit(std::vector<Bound> bounds, const Lanes& lanes) {
  if (lanes.limit) {
    bounds.push_back({0, 1, *lanes.limit});
  }
  return bounds;
}

Value active_lanes(Ir::Impl& s, const Lanes& lanes, const std::vector<Bound>& bounds = {}) {
  return mask_within(s, lanes.count, with_limit(bounds, lanes),
                     [&](std::int64_t i) { return i < lanes.active ? i : -1; });
}

bool is_all(Value mask) {
  return llvm::isa<llvm::Constant>(mask) && llvm::cast<llvm::Constant>(mask)->isAllOnesValue();
}

bool is_none(Value mask) {
  return llvm::isa<llvm::Constant>(mask) && llvm::cast<llvm::Constant>(mask)->isNullValue();
}

// As stored, and zero where the mask is off.
Value load_adjacent(Ir::Impl& s, Value pointer, Value mask) {
  llvm::Type* type = llvm::FixedVectorType::get(s.stored(pointer), lane_count(mask));
  Value zero = llvm::Constant::getNullValue(type);
  if (is_all(mask)) {
    return s.builder.CreateAlignedLoad(type, pointer, element_alignment(s, pointer));
  }
  return is_none(mask) ? zero
                       : s.builder.CreateMaskedLoad(type, pointer, element_alignment(s, pointer), mask, zero);
}

// A bound that is the same for all lanes can put a whole vector far outside its buffer, and a masked load
// from an unmapped page takes hundreds of cycles (depthwise convolution in NHWC ran 20 times slower). So such
// a load goes to a few zeros in the kernel. Removes those bounds.
Value divert(Ir::Impl& s, Value pointer, std::vector<Bound>& bounds) {
  constexpr std::int64_t zero_bytes = 64 * schedule::max_shuffled_stride;
  llvm::IRBuilder<>& b = s.builder;
  const auto is_uniform = [](const Bound& bound) { return bound.step == 0 && !bound.first.known; };
  Value inside = nullptr;
  for (const Bound& bound : bounds) {
    if (is_uniform(bound)) {
      Value holds = b.CreateICmpULT(bound.first.value, s.integer(bound.size));
      inside = inside == nullptr ? holds : b.CreateAnd(inside, holds);
    }
  }
  if (std::erase_if(bounds, is_uniform) == 0) {
    return pointer;
  }
  Value zeros = s.module.getNamedGlobal("zeros");
  if (zeros == nullptr) {
    zeros =
        s.add_constant("zeros", llvm::Constant::getNullValue(llvm::ArrayType::get(b.getInt8Ty(), zero_bytes)),
                       llvm::GlobalValue::PrivateLinkage);
  }
  return b.CreateSelect(inside, pointer, b.CreatePointerBitCastOrAddrSpaceCast(zeros, pointer->getType()));
}

// Loads the whole stretch and shuffles the lanes out of it. Its last vector overlaps the one before, so that
// it needs no mask to stay inside the stretch.
Value load_spaced(Ir& ir, Value pointer, const Lanes& lanes, const std::vector<Bound>& bounds) {
  Ir::Impl& s = ir.impl();
  const std::int64_t stride = *lanes.stride.known;
  const std::int64_t span = (lanes.active - 1) * stride + 1;
  Value result = llvm::Constant::getNullValue(llvm::FixedVectorType::get(s.stored(pointer), lanes.count));
  for (std::int64_t done = 0; done < span; done += lanes.count) {
    const std::int64_t start = std::max<std::int64_t>(std::min(done, span - lanes.count), 0);
    // An element between two lanes is safe to read only if no bound can come between them.
    const auto lane_at = [&](std::int64_t i) {
      const bool is_read = start + i < span && (bounds.empty() || (start + i) % stride == 0);
      return is_read ? (start + i) / stride : -1;
    };
    Value part = load_adjacent(s, ir.advance(pointer, start), mask_within(s, lanes.count, bounds, lane_at));
    std::vector<int> picks;
    for (std::int64_t lane = 0; lane < lanes.count; ++lane) {
      const std::int64_t at = lane * stride - start;
      picks.push_back(
          static_cast<int>(lane < lanes.active && at >= 0 && at < lanes.count ? lanes.count + at : lane));
    }
    result = s.builder.CreateShuffleVector(result, part, picks);
  }
  return result;
}

} // namespace

void Ir::prefetch(Value pointer, ir::Cache level) {
  llvm::IRBuilder<>& b = impl_->builder;
  b.CreateIntrinsic(llvm::Intrinsic::prefetch, {pointer->getType()},
                    {pointer, b.getInt32(level == ir::Cache::l1_for_writing ? 1 : 0),
                     b.getInt32(level == ir::Cache::l2 ? 2 : 3), b.getInt32(1)});
}

Value Ir::load(Value pointer, const Lanes& lanes) {
  return load_within(pointer, lanes, {}, 0);
}

Value Ir::load_within(Value pointer, const Lanes& lanes, const std::vector<Bound>& bounds, double padding) {
  Impl& s = *impl_;
  llvm::IRBuilder<>& b = s.builder;
  if (Impl::is_iota(pointer)) {
    Value first = b.CreateVectorSplat(
        lanes.count, b.CreateTrunc(b.CreatePtrToInt(pointer, b.getInt64Ty()), b.getInt32Ty()));
    Value numbers =
        constant_vector(lanes.count, [&](std::int64_t i) { return b.getInt32(i < lanes.active ? i : 0); });
    Value step = b.CreateVectorSplat(lanes.count, b.CreateTrunc(s.integer(lanes.stride), b.getInt32Ty()));
    return b.CreateAdd(first, b.CreateMul(numbers, step));
  }
  const llvm::Align alignment = element_alignment(s, pointer);
  const auto mask_of = [&](const std::vector<Bound>& some) { return active_lanes(s, lanes, some); };
  const std::int64_t stride = lanes.stride.known.value_or(-1);
  std::vector<Bound> left = bounds;
  if (stride >= 0 && stride <= schedule::max_shuffled_stride) {
    pointer = divert(s, pointer, left);
  }
  Value loaded = nullptr;
  if (left.empty() && (stride == 0 || lanes.count == 1)) {
    loaded = b.CreateVectorSplat(lanes.count, b.CreateAlignedLoad(s.stored(pointer), pointer, alignment));
  } else if (stride == 1 || lanes.count == 1) {
    loaded = load_adjacent(s, pointer, mask_of(left));
  } else if (stride == 0 && std::ranges::count(left, 0, &Bound::step) == std::ssize(left)) {
    Value first = mask_within(s, lanes.count, left, [](std::int64_t i) { return i == 0 ? 0 : -1; });
    loaded = b.CreateShuffleVector(load_adjacent(s, pointer, first), std::vector<int>(lanes.count));
  } else if (stride > 1 && stride <= schedule::max_shuffled_stride) {
    loaded = load_spaced(*this, pointer, lanes, with_limit(left, lanes));
  } else {
    llvm::Type* type = llvm::FixedVectorType::get(s.stored(pointer), lanes.count);
    loaded = b.CreateMaskedGather(type, lane_pointers(s, pointer, lanes), alignment, mask_of(left),
                                  llvm::Constant::getNullValue(type));
  }
  Value value = from_stored(s, Impl::type_at(pointer), loaded);
  return padding == 0 || bounds.empty()
             ? value
             : b.CreateSelect(mask_of(bounds), value, splat_as_loaded(pointer, padding, lanes.count));
}

// LLVM glues up to four plain loads from one pointer together, whatever the scheduler, and a tile that fills
// the registers then spills.
Value Ir::load_here(Value pointer, const Lanes& lanes) {
  Value value = load(pointer, lanes);
  if (auto* whole = llvm::dyn_cast<llvm::LoadInst>(value)) {
    whole->setVolatile(true);
  }
  return value;
}

void Ir::store(Value pointer, Value vector, const Lanes& lanes) {
  Impl& s = *impl_;
  Value stored = to_stored(s, Impl::type_at(pointer), vector);
  const llvm::Align alignment = element_alignment(s, pointer);
  Value mask = active_lanes(s, lanes);
  if (lanes.count == 1 || (lanes.stride.known == 1 && is_all(mask))) {
    s.builder.CreateAlignedStore(stored, pointer, alignment);
  } else if (lanes.stride.known == 1) {
    s.builder.CreateMaskedStore(stored, pointer, alignment, mask);
  } else {
    s.builder.CreateMaskedScatter(stored, lane_pointers(s, pointer, lanes), alignment, mask);
  }
}

void Ir::store_streaming(Value pointer, Value vector) {
  Impl& s = *impl_;
  llvm::StoreInst* stored =
      s.builder.CreateAlignedStore(to_stored(s, Impl::type_at(pointer), vector), pointer,
                                   llvm::Align(element_alignment(s, pointer).value() * lane_count(vector)));
  stored->setMetadata(llvm::LLVMContext::MD_nontemporal,
                      llvm::MDNode::get(s.context, llvm::ConstantAsMetadata::get(s.builder.getInt32(1))));
}

void Ir::fence_stores() {
  // AArch64 orders streaming stores as it does any other.
  if (impl_->base_isa == "neon") {
    return;
  }
  impl_->builder.CreateIntrinsic(llvm::Intrinsic::x86_sse_sfence, llvm::ArrayRef<llvm::Type*>(),
                                 llvm::ArrayRef<Value>());
}

Value Ir::blend(Value a, Value b, const Lanes& lanes) {
  Value mask = active_lanes(*impl_, lanes);
  return is_all(mask) ? a : impl_->builder.CreateSelect(mask, a, b);
}

} // namespace ridgeline::codegen
