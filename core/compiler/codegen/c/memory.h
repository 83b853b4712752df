// Loads and stores of scalars and vectors. A vector moves in one instruction where its lanes are adjacent,
// aligned and in bounds, and lane by lane elsewhere.
#pragma once

#include "core/compiler/codegen/c/writer.h"

namespace ridgeline::codegen::gpu {

struct Array {
  std::string name;
  Type type = Type::f32;
  bool is_shared = false;
  double padding = 0;
  bool is_iota = false; // Each element is its own offset.
};

// The element exists only if 0 <= index < size. A load gives the padding in its place.
struct Bound {
  Index index;
  Index size;
};

struct Location {
  Index offset;
  std::vector<Bound> bounds;
};

// Where a lane is. With `clamp`, a lane whose value will not be used may move to any element.
using Locator = std::function<Location(const Index& lane, bool clamp)>;

// A variable of the kernel.
struct Register {
  std::string name;
  Type type = Type::f32; // The array's own, or its arithmetic type.
  std::int64_t width = 1;
  // In CUDA, 16-bit elements that only pass through, in whole vectors, are held as 32-bit words. Else the
  // compiler takes them apart as they arrive, and so waits for the load.
  bool is_words = false;
};

// The test of those bounds that can fail; empty if none can.
[[nodiscard]] std::string inside(Writer& out, const std::vector<Bound>& bounds);
// Whether a load of this width is always one instruction.
[[nodiscard]] bool loads_whole(const Locator& locate, std::int64_t width);

void load(Writer& out, const Register& into, const Array& array, const Locator& locate);
void store(Writer& out, const Register& from, const Array& array, const Locator& locate);

// Calls `use` with each lane's index and value.
void each_lane(Writer& out, const Register& vector,
               const std::function<void(const Index& lane, const std::string& value)>& use);

} // namespace ridgeline::codegen::gpu
