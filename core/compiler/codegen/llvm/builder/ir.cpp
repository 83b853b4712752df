// Ir's integers, control flow and functions. Its vectors are in the other ir_*.cpp.
#include "core/compiler/codegen/llvm/builder/ir_impl.h"
#include "core/runtime/runtime.h"

namespace ridgeline::codegen {
namespace {

template <typename Emit>
Int emit(const Int& a, const Int& b, Emit make) {
  Ir* ir = a.known ? b.ir : a.ir;
  Ir::Impl& impl = ir->impl();
  return {ir, make(impl.builder, impl.integer(a), impl.integer(b))};
}

Int binary(llvm::Instruction::BinaryOps op, const Int& a, const Int& b) {
  return emit(a, b,
              [&](llvm::IRBuilder<>& builder, Value x, Value y) { return builder.CreateBinOp(op, x, y); });
}

Int compare(llvm::CmpInst::Predicate predicate, const Int& a, const Int& b) {
  return emit(a, b, [&](llvm::IRBuilder<>& builder, Value x, Value y) {
    return builder.CreateICmp(predicate, x, y);
  });
}

// Joins the values that two blocks bring to the current one.
Values merge(llvm::IRBuilder<>& builder, const Values& a, llvm::BasicBlock* from_a, const Values& b,
             llvm::BasicBlock* from_b) {
  Values merged = a;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] != b[i]) {
      llvm::PHINode* phi = builder.CreatePHI(a[i]->getType(), 2);
      phi->addIncoming(a[i], from_a);
      phi->addIncoming(b[i], from_b);
      merged[i] = phi;
    }
  }
  return merged;
}

} // namespace

Int operator+(const Int& a, const Int& b) {
  if (a.known && b.known) {
    return *a.known + *b.known;
  }
  return a.known == 0 ? b : b.known == 0 ? a : binary(llvm::Instruction::Add, a, b);
}

Int operator-(const Int& a, const Int& b) {
  return b.known ? a + -*b.known : binary(llvm::Instruction::Sub, a, b);
}

Int operator*(const Int& a, const Int& b) {
  if ((a.known && b.known) || a.known == 0 || b.known == 0) {
    return a.known.value_or(0) * b.known.value_or(0);
  }
  return a.known == 1 ? b : b.known == 1 ? a : binary(llvm::Instruction::Mul, a, b);
}

Int operator/(const Int& a, const Int& b) {
  return a.known && b.known ? Int(*a.known / *b.known)
         : b.known == 1     ? a
                            : binary(llvm::Instruction::UDiv, a, b);
}

Int operator%(const Int& a, const Int& b) {
  return (a.known && b.known) || b.known == 1 ? Int(a.known.value_or(0) % *b.known)
                                              : binary(llvm::Instruction::URem, a, b);
}

Int operator<(const Int& a, const Int& b) {
  return a.known && b.known ? Int(*a.known < *b.known ? 1 : 0) : compare(llvm::CmpInst::ICMP_SLT, a, b);
}

Int equal(const Int& a, const Int& b) {
  return a.known && b.known ? Int(a.known == b.known ? 1 : 0) : compare(llvm::CmpInst::ICMP_EQ, a, b);
}

Int operator&(const Int& a, const Int& b) {
  if (a.known == 0 || b.known == 0) {
    return 0;
  }
  return a.known ? b : b.known ? a : binary(llvm::Instruction::And, a, b);
}

Int select(const Int& condition, const Int& a, const Int& b) {
  if (condition.known || (a.known && a.known == b.known)) {
    return condition.known == 0 ? b : a;
  }
  Ir::Impl& impl = condition.ir->impl();
  return {condition.ir, impl.builder.CreateSelect(condition.value, impl.integer(a), impl.integer(b))};
}

Int min(const Int& a, const Int& b) {
  return select(a < b, a, b);
}

Int max(const Int& a, const Int& b) {
  return select(a < b, b, a);
}

Ir::Ir(const Target& target, std::vector<std::string> extensions) : impl_(std::make_unique<Impl>()) {
  impl_->base_isa = impl_->isa = target.isa;
  impl_->extensions = std::move(extensions);
  impl_->has_f16c = target.isa != "sse2";
}

Ir::~Ir() = default;

const std::string& Ir::isa() const {
  return impl_->isa;
}

void Ir::add_step(const std::string& name, const std::function<void(Int)>& body) {
  Impl& s = *impl_;
  llvm::Function* step =
      s.add_function(name, s.builder.getVoidTy(), {s.builder.getInt64Ty(), s.pointer, s.pointer, s.pointer});
  unsigned position = 0;
  for (const char* parameter : {"part", "arguments", "shared", "scratch"}) {
    step->getArg(position++)->setName(parameter);
  }
  s.steps.push_back(step);
  body({this, step->getArg(0)});
  s.builder.CreateRetVoid();
}

void Ir::call_function(const std::string& name, const std::vector<Int>& values,
                       const std::function<void(const std::vector<Int>&)>& body) {
  Impl& s = *impl_;
  Values arguments;
  for (llvm::Argument& argument : s.function()->args()) {
    arguments.push_back(&argument);
  }
  std::ranges::transform(values, std::back_inserter(arguments),
                         [&](const Int& value) { return s.integer(value); });
  std::vector<llvm::Type*> types(arguments.size());
  std::ranges::transform(arguments, types.begin(), &llvm::Value::getType);
  llvm::Function* callee = nullptr;
  {
    const llvm::IRBuilderBase::InsertPointGuard back(s.builder);
    callee = s.add_function(name, s.builder.getVoidTy(), types);
    std::vector<Int> given;
    for (std::size_t i = arguments.size() - values.size(); i < arguments.size(); ++i) {
      given.emplace_back(this, callee->getArg(i));
    }
    body(given);
    s.builder.CreateRetVoid();
  }
  s.builder.CreateCall(callee, arguments);
}

llvm::Module& Ir::finish(const Launch& launch) {
  Impl& s = *impl_;
  llvm::IRBuilder<>& b = s.builder;
  llvm::Function* run = s.add_function("run_part", b.getVoidTy(),
                                       {b.getInt64Ty(), b.getInt64Ty(), s.pointer, s.pointer, s.pointer});
  for (std::int64_t step = 0; step < std::ssize(s.steps); ++step) {
    choose(equal({this, run->getArg(0)}, step), [&] {
      b.CreateCall(s.steps[step], {run->getArg(1), run->getArg(2), run->getArg(3), run->getArg(4)});
    });
  }
  b.CreateRetVoid();

  llvm::Constant* parts = s.add_constant("parts", llvm::ConstantDataArray::get(s.context, launch.parts),
                                         llvm::GlobalValue::InternalLinkage);
  s.add_constant(
      "ridgeline_kernel",
      llvm::ConstantStruct::getAnon({b.getInt32(launch.threads), b.getInt32(RL_ABI_VERSION),
                                     b.getInt64(launch.shared_bytes), b.getInt64(launch.scratch_bytes),
                                     b.getInt64(launch.setup_steps), b.getInt64(s.steps.size()), parts, run,
                                     b.getInt64(launch.status_offset), b.getInt64(launch.call_bytes)}),
      llvm::GlobalValue::ExternalLinkage);
  return s.module;
}

Value Ir::argument(int position) {
  Impl& s = *impl_;
  return s.builder.CreateLoad(s.pointer,
                              s.builder.CreateConstGEP1_64(s.pointer, s.function()->getArg(1), position));
}

Value Ir::shared(std::int64_t bytes) {
  return impl_->builder.CreateConstGEP1_64(impl_->builder.getInt8Ty(), impl_->function()->getArg(2), bytes);
}

Value Ir::transient(std::int64_t bytes, std::int64_t kept_bytes) {
  llvm::IRBuilder<>& b = impl_->builder;
  return b.CreateGEP(b.getInt8Ty(), shared(bytes),
                     b.CreateLoad(b.getInt64Ty(), shared(kept_bytes - 8), "moved"));
}

Value Ir::scratch(std::int64_t bytes) {
  return impl_->builder.CreateConstGEP1_64(impl_->builder.getInt8Ty(), impl_->function()->getArg(3), bytes);
}

Value Ir::pointing_to(Type stored, Value pointer) {
  return impl_->builder.CreateAddrSpaceCast(pointer,
                                            llvm::PointerType::get(impl_->context, Impl::space_of(stored)));
}

// Its address is its value, so whatever moves a pointer counts along.
Value Ir::iota() {
  return llvm::ConstantPointerNull::get(llvm::PointerType::get(impl_->context, Impl::iota_space));
}

Int Ir::load_whole(Value pointer) {
  llvm::IRBuilder<>& b = impl_->builder;
  return {this, b.CreateSExt(b.CreateExtractElement(load(pointer, {}), std::uint64_t{0}), b.getInt64Ty())};
}

Value Ir::advance(Value pointer, const Int& elements) {
  return elements.known == 0
             ? pointer
             : impl_->builder.CreateGEP(impl_->stored(pointer), pointer, impl_->integer(elements));
}

Value Ir::table(const std::vector<std::int32_t>& entries) {
  return impl_->add_constant("table", llvm::ConstantDataArray::get(impl_->context, entries),
                             llvm::GlobalValue::PrivateLinkage);
}

Value Ir::number_table(const std::vector<double>& entries, Type type) {
  const auto as = [&](auto element) {
    const std::vector<decltype(element)> converted(entries.begin(), entries.end());
    return llvm::ConstantDataArray::get(impl_->context, converted);
  };
  llvm::Constant* array = type == Type::f32 ? as(0.0F) : type == Type::f64 ? as(0.0) : as(std::int32_t{0});
  return pointing_to(type, impl_->add_constant("table", array, llvm::GlobalValue::PrivateLinkage));
}

Int Ir::look_up(Value table, const Int& index, std::int64_t skip) {
  llvm::IRBuilder<>& b = impl_->builder;
  Value entry =
      b.CreateConstGEP1_64(b.getInt32Ty(), b.CreateGEP(b.getInt32Ty(), table, impl_->integer(index)), skip);
  return {this, b.CreateSExt(b.CreateLoad(b.getInt32Ty(), entry), b.getInt64Ty())};
}

Int Ir::is_aligned(Value pointer, std::int64_t elements) {
  const std::int64_t bytes = elements * impl_->stored(pointer)->getScalarSizeInBits() / 8;
  return equal(Int(this, impl_->builder.CreatePtrToInt(pointer, impl_->builder.getInt64Ty())) % bytes, 0);
}

Values Ir::loop(const Int& count, Values carried, const LoopBody& body, bool may_be_empty) {
  if (count.known && *count.known <= 1) {
    return *count.known == 1 ? body(0, std::move(carried)) : carried;
  }
  if (may_be_empty && !count.known) {
    return branch(0 < count, [&] { return loop(count, carried, body); }, [&] { return carried; });
  }
  llvm::IRBuilder<>& b = impl_->builder;
  llvm::BasicBlock* before = b.GetInsertBlock();
  llvm::BasicBlock* top = impl_->add_block("loop");
  b.CreateBr(top);
  b.SetInsertPoint(top);
  carried.push_back(b.getInt64(0));
  Values phis;
  for (Value value : carried) {
    llvm::PHINode* phi = b.CreatePHI(value->getType(), 2);
    phi->addIncoming(value, before);
    phis.push_back(phi);
  }
  const Int index(this, phis.back());
  Values next = body(index, {phis.begin(), phis.end() - 1});
  const Int following = index + 1;
  next.push_back(following.value);
  for (std::size_t i = 0; i < phis.size(); ++i) {
    llvm::cast<llvm::PHINode>(phis[i])->addIncoming(next[i], b.GetInsertBlock());
  }
  llvm::BasicBlock* after = impl_->add_block("after");
  b.CreateCondBr((following < count).value, top, after);
  b.SetInsertPoint(after);
  next.pop_back();
  return next;
}

void Ir::repeat(const Int& count, const std::function<void(Int)>& body, bool may_be_empty) {
  loop(
      count, {},
      [&](const Int& i, const Values& none) {
        body(i);
        return none;
      },
      may_be_empty);
}

Values Ir::branch(const Int& condition, const std::function<Values()>& then,
                  const std::function<Values()>& otherwise) {
  if (condition.known) {
    return *condition.known != 0 ? then() : otherwise();
  }
  llvm::IRBuilder<>& b = impl_->builder;
  llvm::BasicBlock* yes = impl_->add_block("then");
  llvm::BasicBlock* no = impl_->add_block("else");
  b.CreateCondBr(condition.value, yes, no);
  b.SetInsertPoint(yes);
  const Values from_yes = then();
  yes = b.GetInsertBlock();
  no->moveAfter(yes);
  b.SetInsertPoint(no);
  const Values from_no = otherwise();
  no = b.GetInsertBlock();
  llvm::BasicBlock* joined = impl_->add_block("joined");
  for (llvm::BasicBlock* arm : {yes, no}) {
    b.SetInsertPoint(arm);
    b.CreateBr(joined);
  }
  b.SetInsertPoint(joined);
  return merge(b, from_yes, yes, from_no, no);
}

void Ir::choose(const Int& condition, const std::function<void()>& then,
                const std::function<void()>& otherwise) {
  const auto arm = [](const std::function<void()>& body) {
    return [&body] {
      if (body) {
        body();
      }
      return Values();
    };
  };
  branch(condition, arm(then), arm(otherwise));
}

} // namespace ridgeline::codegen
