// The few LLVM instructions that kernels are made of. The generator emits final vector code through this,
// with loop-carried values as PHIs, so no optimisation pass has to run. It also keeps LLVM's headers, which
// are slow to compile, out of every other file.
#pragma once

#include "core/compiler/tensor/program.h"
#include "core/space/trial/target.h"

#include "core/compiler/ir/tile.h"
#include <algorithm>
#include <functional>
#include <memory>
#include <optional>

namespace llvm {
class Module;
class Value;
} // namespace llvm

namespace ridgeline::codegen {

class Ir;
using Value = llvm::Value*;
using Values = std::vector<Value>;

// A 64-bit integer or a truth value, in the code being emitted. Arithmetic on known values folds, and emits
// nothing.
struct Int {
  Int(std::int64_t number = 0)
      : known(number) {} // NOLINT(*-explicit-*): numbers mix freely with emitted values.
  Int(Ir* owner, Value emitted) : ir(owner), value(emitted) {}

  std::optional<std::int64_t> known;
  Ir* ir = nullptr;
  Value value = nullptr;
};

Int operator+(const Int& a, const Int& b);
Int operator-(const Int& a, const Int& b);
Int operator*(const Int& a, const Int& b);
// For both, `a` must not be negative.
Int operator/(const Int& a, const Int& b);
Int operator%(const Int& a, const Int& b);
Int operator<(const Int& a, const Int& b);
Int operator&(const Int& a, const Int& b);
Int equal(const Int& a, const Int& b);
Int select(const Int& condition, const Int& a, const Int& b);
Int min(const Int& a, const Int& b);
Int max(const Int& a, const Int& b);

// Which elements of memory a vector stands for: lane i is at i * stride, for the first `active` lanes.
struct Lanes {
  std::int64_t count = 1;
  std::int64_t active = 1;
  Int stride = 1;
  std::optional<Int> limit; // If fewer are active as the kernel runs: how many, from 1 to `active`.
};

// Lane i exists only if 0 <= first + i * step < size.
struct Bound {
  Int first;
  std::int64_t step = 0;
  Int size;
};

// The values of rl_kernel; see core/runtime/runtime.h.
struct Launch {
  std::int64_t threads = 1;
  std::int64_t shared_bytes = 0;
  std::int64_t scratch_bytes = 0;
  std::int64_t setup_steps = 0;
  std::vector<std::int64_t> parts;
  std::int64_t status_offset = -1;
  std::int64_t call_bytes = 0;
};

class Ir {
public:
  // A vector holds one of the arithmetic types, and an operation's operands have the same one.
  Ir(const Target& target, std::vector<std::string> extensions);
  ~Ir();

  // The target's instruction set, or the extension of it that the code so far needs.
  [[nodiscard]] const std::string& isa() const;

  // A kernel is a function for each step, and then `epilogue`.
  void add_step(const std::string& name, const std::function<void(Int part)>& body);
  // Emits a function that sees the same memory as the current one, and a call of it.
  void call_function(const std::string& name, const std::vector<Int>& values,
                     const std::function<void(const std::vector<Int>& given)>& body);
  llvm::Module& finish(const Launch& launch);

  Value argument(int position);
  Value shared(std::int64_t bytes);
  // The same past the kept bytes, wherever the caller has moved that part.
  Value transient(std::int64_t bytes, std::int64_t kept_bytes);
  Value scratch(std::int64_t bytes);
  // Those point to f32s. A pointer carries its type, so loads and stores through the result convert.
  Value pointing_to(Type stored, Value pointer);
  // To the start of a tensor::iota.
  Value iota();
  Value advance(Value pointer, const Int& elements);
  Int is_aligned(Value pointer, std::int64_t elements);
  void prefetch(Value pointer, ir::Cache level);
  // A constant table in the kernel, and an entry of it. `skip` is added to the index at no cost.
  Value table(const std::vector<std::int32_t>& entries);
  Int look_up(Value table, const Int& index, std::int64_t skip);
  // One of f32, f64 or i32 to load from.
  Value number_table(const std::vector<double>& entries, Type type);
  // One element of a whole type.
  Int load_whole(Value pointer);

  // Inactive lanes read as zero, and their memory is not touched. A stride of 0 broadcasts.
  Value load(Value pointer, const Lanes& lanes);
  Value load_here(Value pointer, const Lanes& lanes); // The compiler may not move it before earlier loads.
  // Lanes that are out of bounds read as `padding`, and their memory is not touched.
  Value load_within(Value pointer, const Lanes& lanes, const std::vector<Bound>& bounds, double padding);
  void store(Value pointer, Value vector, const Lanes& lanes);
  // The pointer must be aligned for the vector, and a fence must follow before another thread reads it.
  void store_streaming(Value pointer, Value vector);
  void fence_stores();

  // In the arithmetic type of `type`, to whose range a whole number is kept.
  Value splat(long double number, std::int64_t count, Type type);
  // Of the kind that a load from `pointer` gives.
  Value splat_as_loaded(Value pointer, double number, std::int64_t count);
  Value apply(tensor::Op op, Value a, Value b = nullptr, Value c = nullptr);
  // As Op::cast.
  Value cast(Value vector, Type type);
  Value multiply_add(Value a, Value b, Value addend);
  // By Op::dot_bytes, Op::dot_shorts or Op::dot_bf16.
  Value dot_add(tensor::Op op, Value a, Value b, Value addend);
  // The active lanes of `a`, and the rest of `b`.
  Value blend(Value a, Value b, const Lanes& lanes);
  // Emits `count` computations that do not depend on each other, with their instructions taking turns. One
  // long chain after another would fill the CPU's schedulers before it reached the next.
  Values interleave(std::int64_t count, const std::function<Value(std::int64_t)>& compute);
  // To a vector of one lane, by a reduction's operation.
  Value reduce(tensor::Op op, Value vector);
  // Up to as many rows as they have lanes, into a full square of columns.
  Values transpose(Values rows);

  // Runs `body` for 0 <= i < count, passing values on from each turn to the next. Unless `may_be_empty`, the
  // count must be at least 1.
  using LoopBody = std::function<Values(Int i, Values carried)>;
  Values loop(const Int& count, Values carried, const LoopBody& body, bool may_be_empty = false);
  void repeat(const Int& count, const std::function<void(Int i)>& body, bool may_be_empty = false);
  Values branch(const Int& condition, const std::function<Values()>& then,
                const std::function<Values()>& otherwise);
  void choose(const Int& condition, const std::function<void()>& then,
              const std::function<void()>& otherwise = {});

  struct Impl;
  [[nodiscard]] Impl& impl() { return *impl_; }

private:
  std::unique_ptr<Impl> impl_;
};

} // namespace ridgeline::codegen
